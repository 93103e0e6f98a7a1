import numpy as np
import pytest

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.validation import Validation
from surveyrisk.evaluation.comparison import compare_candidates
from surveyrisk.training.balancing import apply_costs, select_training_rows


def test_undersampling_balances_training_rows_and_keeps_every_minority_row(sample):
    candidate = Candidate.from_options("logistic", balance="undersample")
    training_sample = apply_costs(select_training_rows(sample, candidate, seed=0), candidate.balance)
    assert training_sample.y.sum() == sample.y.sum() < len(training_sample) < len(sample)
    assert np.average(training_sample.y, weights=training_sample.weight) == pytest.approx(0.5, abs=0.04)


def test_undersampled_model_is_tested_on_every_row_and_recalibrated_by_default(sample):
    raw = {"use": "undersample", "recalibrate": False}
    candidates = [
        Candidate.from_options("logistic", prepare="bin_lump", balance=balance, label=label)
        for label, balance in {"risk": "undersample", "score": raw}.items()
    ]
    risk, score = (
        assessment.risks
        for assessment in compare_candidates(
            sample, candidates, Validation(), replicates=0
        ).assessments.values()
    )
    assert sorted(risk.index) == list(range(len(sample)))
    assert risk.risk.mean() == pytest.approx(sample.y.mean(), abs=0.03)
    assert score.risk.mean() > sample.y.mean() + 0.07
