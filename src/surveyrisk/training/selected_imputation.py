"""Imputation from the selected predictors alone, so that a model needs no other predictor."""

from dataclasses import replace

from surveyrisk.preprocessing.mice import MiceImputer
from surveyrisk.training.steps import Cache, FoldFrames, StepSpec


def refit_on_selection(
    raw: FoldFrames, fitted: FoldFrames, specs: list[StepSpec], cache: Cache
) -> FoldFrames:
    """Return `fitted`, the result of applying `specs` to `raw`, with no step that reads an unselected predictor.

    MICE fills each predictor from all the others. If a selector follows it, the fitted selector is moved in front of
    it, and the other steps are fitted again on the selected predictors. Every fold does so, which makes the validated
    model the saved one.
    """
    steps = dict(fitted.steps)
    if "select" not in steps or not isinstance(steps.get("impute"), MiceImputer):
        return fitted
    selector, encoded = steps["select"], raw.apply_steps(specs[:1], cache)
    selected = replace(
        fitted,
        key=f"{fitted.key} selected",
        train=selector.transform(encoded.train),
        test=selector.transform(encoded.test),
        steps=(*encoded.steps, ("select", selector)),
    )
    return selected.apply_steps([spec for spec in specs[1:] if spec.group != "select"], cache)
