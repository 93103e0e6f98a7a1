import numpy as np
import pytest

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.validation import Validation
from surveyrisk.data.splits import make_folds
from surveyrisk.errors import InputError
from surveyrisk.models.saved import SavedModel
from surveyrisk.training.cross_validation import cross_validate

TOP_TWO = {"use": "fisher", "top": 2}


@pytest.mark.parametrize(
    "choices",
    [
        {"select": TOP_TWO, "model": "lgb_xgb"},
        {"select": TOP_TWO, "impute": "median", "prepare": "bin_lump"},
        {"select": TOP_TWO, "impute": {"use": "mice", "imputations": 2}, "prepare": "bin"},
        {"select": TOP_TWO, "features": "hdbscan_urf", "balance": "class_ratio"},
        {"model": {"use": "lasso", "params": {"penalty": 15}}},
        {"model": {"use": "dt", "params": {"max_depth": 2}}},
        {"model": {"use": "points", "params": {"max_items": 3}}},
    ],
    ids=str,
)
def test_saved_model_needs_only_its_predictors_and_gives_the_validated_risks(sample, tmp_path, choices):
    # A selected predictor has missing values, which MICE could fill from an unselected one.
    sample = sample.take(np.arange(len(sample)))
    sample.predictors.loc[::9, "age"] = np.nan
    candidate = Candidate.from_options("logistic", search="none").with_changes(**choices)
    fold = make_folds(sample, Validation(), 0)[0]
    (fit,) = cross_validate(sample, candidate, [fold]).fits
    SavedModel.from_fit(sample, candidate, fit, 0.2).save(tmp_path)
    model, rows = SavedModel.load(tmp_path), sample.predictors.iloc[fold.test]
    assert model.columns == model.card.predictors == ["age", "wealth"]
    assert np.array_equal(model.risk(rows[["age", "wealth"]]), fit.risk)
    assert np.array_equal(model.risk(rows.assign(visits="ignored")), fit.risk)
    with pytest.raises(InputError, match="wealth"):
        model.risk(rows.drop(columns="wealth"))


def test_model_that_imputes_from_every_predictor_asks_for_all(sample):
    candidate = Candidate.from_options("dt", search="none", impute="mice")
    (fit,) = cross_validate(sample, candidate, make_folds(sample, Validation(), 0)[:1]).fits
    assert SavedModel.from_fit(sample, candidate, fit, 0.2).columns == list(sample.predictors)
