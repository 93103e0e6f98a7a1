from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from surveyrisk.config.candidate import Candidate
from surveyrisk.config.validation import Validation
from surveyrisk.errors import InputError
from surveyrisk.evaluation.comparison import compare_candidates
from surveyrisk.report.sections.selection import build_selection_section
from surveyrisk.selection.multidmet import MultiDMet


def fit_selector(selector, sample):
    return selector.fit(sample.predictors, sample)


def replace_predictors(sample, **columns):
    return replace(sample, predictors=pd.DataFrame(columns))


@pytest.mark.parametrize(
    ("name", "declared", "kept", "reason"),
    [
        ("age", {}, True, "test"),
        ("noise", {"established": "neutral"}, False, "test"),
        ("noise", {"established": "negative"}, True, "knowledge"),
        ("noise", {"expert": "keep", "practical": False}, True, "expert"),
        ("age", {"expert": "drop", "established": "positive"}, False, "expert"),
        ("age", {"practical": False, "established": "positive"}, False, "practicality"),
        ("visits", {"expert": "keep"}, False, "blanks"),
    ],
)
def test_multidmet_decides_by_the_first_applicable_criterion(sample, name, declared, kept, reason):
    modified_sample = replace(sample, predictors=sample.predictors.assign(noise=np.arange(len(sample)) % 7.0))
    selector = fit_selector(MultiDMet(knowledge={"predictors": {name: declared}}), modified_sample)
    assert (name in selector.get_selected(), selector.reasons_[name]) == (kept, reason)


def test_multidmet_allows_at_most_five_percent_missing(sample):
    age, row = sample.predictors["age"], np.arange(len(sample))
    modified_sample = replace_predictors(sample, five=age.mask(row < 30), more=age.mask(row < 31))
    assert fit_selector(MultiDMet(), modified_sample).get_selected() == ["five"]


def test_multidmet_report_counts_folds_and_imputed_missing_values(sample):
    knowledge = {"predictors": {"wealth": {"expert": "drop"}, "height": {"optional": True}}}
    select = {"use": "multidmet", "knowledge": knowledge}
    candidate = Candidate.from_options("logistic", select=select, impute="mode", search="none")
    text, item = build_selection_section(
        compare_candidates(sample, [candidate], Validation(), replicates=0).assessments["logistic"]
    ).parts
    table = item.table.set_index("predictor")
    assert table["folds_kept"].to_dict() == {"age": 5} | dict.fromkeys(["wealth", "visits", "radio"], 0)
    assert list(table.loc["wealth", ["associated", "expert*", "decided_by"]]) == [5, "drop", "expert"]
    assert list(table.loc["visits", ["few_blanks", "decided_by"]]) == [0, "blanks"]
    assert "no predictor here: height" in text


@pytest.mark.parametrize(
    ("knowledge", "message"),
    [
        ({"predictors": {"welth": {"expert": "keep"}}}, "welth is no predictor. Did you mean 'wealth'"),
        ({"event": "vaccinated"}, "about 'vaccinated', but the event here is 'missed'"),
        (
            {"predictors": {name: {"expert": "drop"} for name in ["age", "wealth", "visits", "radio"]}},
            "every",
        ),
    ],
)
def test_multidmet_rejects_knowledge_that_does_not_match_the_data(sample, knowledge, message):
    with pytest.raises(InputError, match=message):
        fit_selector(MultiDMet(knowledge=knowledge), sample)
