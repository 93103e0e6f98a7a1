from dataclasses import replace

import pytest

from surveyrisk.config.knowledge import Knowledge
from surveyrisk.errors import InputError
from surveyrisk.evaluation.directions import build_contrasts

TRUE_DIRECTIONS = {"age": {"established": "positive"}, "wealth": {"established": "negative"}}


def test_build_contrasts_requires_named_levels_for_unordered_categories(sample):
    wealth = sample.predictors["wealth"].cat.reorder_categories(["middle", "poor", "rich"])
    reordered = replace(sample, predictors=sample.predictors.assign(wealth=wealth))
    with pytest.raises(InputError, match=r"wealth\.between: name two"):
        build_contrasts(Knowledge(predictors=TRUE_DIRECTIONS), reordered)


def test_build_contrasts_reads_yaml_booleans_as_yes_and_no(sample):
    knowledge = Knowledge(predictors={"radio": {"established": "negative", "between": [False, True]}})
    assert build_contrasts(knowledge, sample) == {"radio": ("yes", "no")}
