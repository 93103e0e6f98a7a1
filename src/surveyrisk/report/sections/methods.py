"""The methods section, written from the settings. The checklist quotes its sentences."""

from importlib.metadata import version

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.model import ModelSettings, Params
from surveyrisk.evaluation.assessment import Assessment
from surveyrisk.evaluation.scores import METRIC_LABELS
from surveyrisk.report.items import Section
from surveyrisk.report.text import join_items

LEARNER_DESCRIPTIONS = {
    "lightgbm": "gradient-boosted trees (LightGBM)",
    "xgboost": "gradient-boosted trees (XGBoost)",
    "forest": "a random forest",
    "linear": "logistic regression",
    "additive": "an additive logistic regression",
    "gaussian_bayes": "Gaussian naive Bayes",
    "bernoulli_bayes": "Bernoulli naive Bayes",
    "tree": "a decision tree",
    "points": "a score of whole-number points",
    "network": "a neural network",
    "vote": "a vote, weighted by inner AUROC,",
    "stack": "a logistic stack",
}
IMPUTATION_DESCRIPTIONS = {
    "native": "Blanks were kept: trees route them, and other learners get the median and a mark.",
    "median": "Blanks took the training rows' weighted median, or their commonest category.",
    "mode": "Blanks took the training rows' commonest value.",
    "drop": "Only complete rows were trained on. In test rows, blanks took the median.",
    "mice": "Blanks were imputed by chained equations fitted to the training rows.",
}
STEP_DESCRIPTIONS = {
    "bin": "numbers were cut into bins",
    "lump": "rare categories were merged",
    "fisher": "predictors were selected by Fisher score",
    "rf": "predictors were selected by a random forest's permutation importance",
    "lgb": "predictors were selected by LightGBM's gain",
    "xgb": "predictors were selected by XGBoost's gain",
    "chi_square": "predictors were screened by design-adjusted chi-square tests",
    "vif": "collinear predictors were dropped",
    "stepwise": "predictors were selected by a wrapper search",
    "multidmet": "predictors were selected by MultiDMet",
    "hdbscan": "HDBSCAN clusters were added as features",
    "urf": "coordinates from an unsupervised random forest were added as features",
}
BALANCE_DESCRIPTIONS = {
    "undersample": "The commoner outcome was undersampled",
    "class_ratio": "The two outcomes were given equal total weight",
    "cases": "Rows were weighted by their number of cases",
}
VALIDATION_DESCRIPTIONS = {
    "clusters": "{folds}-fold cross-validation that held out whole {unit}, balanced on weighted events",
    "rows": "{folds}-fold cross-validation by row, ignoring any clusters",
    "holdout": "holding out {test_share:.0%} of the {unit}",
    "leave_period_out": "holding out each round in turn",
    "forward": "testing each later period with a model of the earlier ones",
    "predefined": "the folds in the column '{column}'",
}


def build_methods_section(assessment: Assessment) -> Section:
    """Return paragraphs on the data, the model and its validation, and the metrics."""
    sample, candidate = assessment.sample, assessment.candidate
    names = [sample.get_label(name) for name in candidate.predictors or sample.predictors]
    data_text = (
        f"We predicted the event '{sample.event}' among {len(sample):,} {sample.population} "
        f"({sample.name}) from {len(names):,} predictor{'s' * (len(names) > 1)}: {join_items(names, 40)}. "
        f"{describe_imputation(candidate)}"
    )
    model_sentences = [
        describe_learner(candidate),
        describe_steps(candidate),
        describe_search(candidate),
        describe_balance(candidate),
        describe_validation(assessment),
    ]
    software = f"The analysis used surveyrisk {version('surveyrisk')} with seed {assessment.seed}."
    return Section(
        "Methods",
        [data_text, " ".join(filter(None, model_sentences)), f"{_describe_metrics(assessment)} {software}"],
    )


def _name_learner(model: ModelSettings) -> str:
    """Return a noun phrase for `model`, such as 'a random forest'."""
    kind = LEARNER_DESCRIPTIONS.get(model.kind, model.kind)
    if model.members:
        return f"{kind} of {join_items([_name_learner(member) for member in model.members])}"
    if model.kind == "linear" and "penalty" in model.space:
        l1_ratio = model.params.get("l1_ratio", 0.5 if "l1_ratio" in model.space else 0)
        penalty = {0: "a ridge", 1: "a lasso"}.get(l1_ratio, "an elastic-net")
        return f"{kind} with {penalty} penalty"
    if model.kind == "forest" and model.params.get("extra_trees"):
        return "extremely randomised trees"
    return kind


def describe_learner(candidate: Candidate) -> str:
    """Return a sentence that names the kind of model."""
    return f"The model ({candidate.name}) is {_name_learner(candidate.model)}."


def describe_imputation(candidate: Candidate) -> str:
    """Return sentences on how missing values were handled."""
    impute = candidate.impute
    text = IMPUTATION_DESCRIPTIONS.get(impute.kind, f"Blanks were filled by {impute.kind}.")
    return (
        f"{text} Risks were averaged over {impute.imputations} imputations."
        if impute.imputations > 1
        else text
    )


def describe_steps(candidate: Candidate) -> str:
    """Return a sentence on the preprocessing, selection and feature steps, or '' if there are none."""
    select = {} if candidate.select.kind == "none" else {candidate.select.kind: candidate.select.arguments}
    steps = [
        STEP_DESCRIPTIONS.get(kind, kind) + _format_arguments(values)
        for kind, values in (candidate.prepare | select | candidate.features).items()
    ]
    return f"On training rows alone, {join_items(steps)}." if steps else ""


def _format_arguments(values: Params) -> str:
    scalars = [f"{name} = {value}" for name, value in values.items() if isinstance(value, str | int | float)]
    return f" ({', '.join(scalars)})" if scalars else ""


def describe_search(candidate: Candidate) -> str:
    """Return sentences on the hyperparameter search, and on what is made of a booster's trials."""
    search, sentences = candidate.search, ["Its settings were not searched."]
    is_searched = search.trials and _has_search_space(candidate.model)
    if is_searched:
        stopping = (
            f", and stopped after {search.early_stopping} without a gain" if search.early_stopping else ""
        )
        sentences = [
            f"Within the training rows, Optuna tried up to {search.trials} settings of each learner on up to "
            f"{search.folds} inner folds, judged by weighted {METRIC_LABELS[search.metric].replace('Log', 'log')}"
            f"{stopping}."
        ]
    if _has_booster(candidate.model):
        if is_searched and search.averaged_trials > 1:
            sentences.append(f"Up to {search.averaged_trials} good settings of each booster were averaged.")
        sentences.append(
            "Where the inner folds showed little signal, a booster was shrunk towards the prevalence."
        )
    return " ".join(sentences)


def _has_booster(model: ModelSettings) -> bool:
    return model.kind in ("lightgbm", "xgboost") or any(map(_has_booster, model.members))


def _has_search_space(model: ModelSettings) -> bool:
    return bool(model.space.keys() - model.params.keys()) or any(map(_has_search_space, model.members))


def describe_balance(candidate: Candidate) -> str:
    """Return a sentence on how class imbalance was handled."""
    if candidate.balance.kind == "none":
        return "Neither resampling nor class weights were used."
    consequence = (
        "the output is a score, not a probability"
        if candidate.gives_scores
        else "risks were recalibrated on the inner folds"
    )
    return f"{BALANCE_DESCRIPTIONS[candidate.balance.kind]}, and {consequence}."


def describe_validation(assessment: Assessment) -> str:
    """Return a sentence on how the test rows were held out."""
    if assessment.update:
        return assessment.update
    validation = assessment.validation
    if validation is None:
        return "It was fitted earlier, and applied to these rows unchanged."
    unit = "clusters" if "cluster" in assessment.sample.roles else "rows"
    scheme = VALIDATION_DESCRIPTIONS[validation.kind].format(unit=unit, **validation.model_dump())
    repeats = f", repeated {validation.repeats} times" if validation.repeats > 1 else ""
    return f"It was validated by {scheme}{repeats}."


def _describe_metrics(assessment: Assessment) -> str:
    weighting = "survey-weighted, as the fits are" if "weight" in assessment.sample.roles else "unweighted"
    baseline_data = "on the same folds" if assessment.cross_validation else "cross-validated on these data"
    baseline = (
        f" The baseline was logistic regression on all predictors, {baseline_data}; the paired difference in log "
        "loss decides which is better."
    )
    return (
        "We report discrimination (AUROC, AUPRC), overall error (log loss, Brier score), calibration and "
        f"net benefit, all {weighting}. The metrics' 95% confidence intervals come from "
        f"{len(assessment.scores.replicates['auroc'])} Rao-Wu bootstrap replicates of clusters within "
        "strata, and the others from Taylor linearisation. Those of a weak model are widened, because the "
        f"folds share training rows.{baseline if assessment.baseline else ''}"
    )
