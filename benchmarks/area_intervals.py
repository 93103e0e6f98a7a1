"""Measure the coverage of the smoothed area estimates' intervals, and their RMSE relative to direct estimates.

python benchmarks/area_intervals.py [--draws 40] [--model logistic] [--only NAME] [--nigeria nigeria.csv]
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from surveyrisk.areas.estimation import estimate_areas
from surveyrisk.config.areas import AreaSettings
from surveyrisk.config.candidate import Candidate
from surveyrisk.config.simulated import SimulatedSurvey
from surveyrisk.config.validation import Validation
from surveyrisk.data.anthropometry import DAYS_PER_MONTH, failures, z_scores
from surveyrisk.data.sample import Sample
from surveyrisk.data.simulated.survey import simulate_survey
from surveyrisk.data.splits import make_folds
from surveyrisk.stats.design import estimate_prevalence
from surveyrisk.training.cross_validation import cross_validate
from surveyrisk.training.task_runner import TaskRunner

SURVEY_DEFAULTS = {"rows": 3600, "areas": 60, "rounds": 1, "weighted": False, "area_explained": 0}
SCENARIOS = {
    "informative predictors": {},
    "the area is a predictor": {"area_predictor": True},
    "the predictors are noise": {"signal": 0},
    "a covariate explains half": {"area_explained": 0.5, "signal": 0},
    "that, with informative predictors": {"area_explained": 0.5},
    "unequal weights": {"weighted": True},
    "prevalence 0.03": {"prevalence": 0.03},
    "SD 0.1 between areas": {"area_sd": 0.1},
    "SD 1 between areas": {"area_sd": 1},
    "8 areas": {"areas": 8, "rows": 480},
    "2 clusters an area": {"rows": 1200},
}


def score_area_estimates(sample: Sample, truth: pd.Series, model: str, seed: int) -> dict[str, float]:
    """Return the interval coverage and RMSE ratio of `sample`'s areas, whose true prevalences are `truth`."""
    runner = TaskRunner(workers=1)
    candidate = Candidate.from_options(model, search="none")
    result = cross_validate(sample, candidate, make_folds(sample, Validation(), seed), seed, runner)
    areas = estimate_areas(result, AreaSettings(), seed, runner).table.set_index("area").loc[truth.index]
    direct = estimate_prevalence(sample, sample.area).set_index("domain")["estimate"]
    return {
        "coverage": truth.between(areas["low"], areas["high"]).mean(),
        "rank_coverage": truth.rank(ascending=False).between(areas["rank_low"], areas["rank_high"]).mean(),
        "rmse_ratio": np.sqrt(((areas["smoothed"] - truth) ** 2).mean() / ((direct - truth) ** 2).mean()),
    }


def score_simulation(overrides: dict, model: str, seed: int) -> dict[str, float]:
    sample = simulate_survey(SimulatedSurvey(**SURVEY_DEFAULTS | overrides, seed=seed))
    truth = sample.extras["true_prevalence"].groupby(np.asarray(sample.area)).first()
    return score_area_estimates(sample, truth, model, seed)


def read_nigeria(path: Path) -> Sample:
    frame = pd.read_csv(path)
    scores = z_scores(frame["age"] * DAYS_PER_MONTH, frame["sex"] - 1, frame["weight"], frame["height"])
    frame = frame.assign(ciaf=failures(scores)["ciaf"]).dropna(subset="ciaf").reset_index(drop=True)
    cluster, area = frame.groupby(["state", "psu"]).ngroup().to_numpy(), pd.Categorical(frame["state"])
    return Sample(
        name="nigeria",
        predictors=frame[["region", "age", "sex"]].astype({"region": "category", "age": float, "sex": float}),
        outcomes=frame[["ciaf"]],
        weight=np.ones(len(frame)),
        cluster=cluster,
        cluster_stratum=pd.Series(area.codes).groupby(cluster).first().to_numpy(int),
        row=np.arange(len(frame)),
        area=area,
    )


def score_subsample(sample: Sample, model: str, seed: int) -> dict[str, float]:
    """Return the RMSE ratio of four clusters per stratum, against the other clusters.

    Those are a sample too, so interval coverage cannot be measured.
    """
    shuffled_strata = pd.Series(sample.cluster_stratum).sample(frac=1, random_state=seed)
    strata = shuffled_strata.groupby(shuffled_strata).head(4).sort_index()
    row_mask = np.isin(sample.cluster, strata.index)
    subsample, holdout = sample.take(row_mask), sample.take(~row_mask)
    subsample = replace(
        subsample, cluster=np.searchsorted(strata.index, subsample.cluster), cluster_stratum=strata.to_numpy()
    )
    truth = estimate_prevalence(holdout, holdout.area).set_index("domain")["estimate"].dropna()
    return {"rmse_ratio": score_area_estimates(subsample, truth, model, seed)["rmse_ratio"]}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--draws", type=int, default=40)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--model", default="logistic")
    parser.add_argument("--only", nargs="*", default=[""], help="substrings of the scenarios' names")
    parser.add_argument("--nigeria", type=Path, help="the SMART survey of the R package nipnTK, as CSV")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.draws)
    scorers = {name: partial(score_simulation, overrides) for name, overrides in SCENARIOS.items()}
    if arguments.nigeria:
        scorers["Nigeria, four clusters a state"] = partial(score_subsample, read_nigeria(arguments.nigeria))
    for name, scorer in scorers.items():
        if any(substring in name for substring in arguments.only):
            means = pd.DataFrame([scorer(arguments.model, seed) for seed in seeds]).mean()
            print(f"{name:<36}", *(f"{key} {value:.3f} " for key, value in means.items()), flush=True)


if __name__ == "__main__":
    main()
