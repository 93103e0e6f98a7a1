import numpy as np
import pandas as pd
import pytest

from surveyrisk.errors import InputError
from surveyrisk.models.input_checks import check_summaries, create_profile, summarize_column

RNG = np.random.default_rng(0)
KG, CM, MONTHS = RNG.normal(10, 1.5, 300), RNG.normal(85, 9, 300), RNG.integers(0, 60, 300)
YES = (RNG.random(300) < 0.85).astype(int)
SEX = pd.Categorical(RNG.choice(["male", "female"], 300))


def check_column(training, new):
    profile = create_profile(pd.Series(training))
    check_summaries({"x": summarize_column(pd.Series(new), profile)}, {"x": profile}, accept=[])
    return True


@pytest.mark.parametrize(
    ("training", "new", "problem"),
    [
        (KG, KG * 1000, "other units"),
        (KG, KG[:1] * 1000, "other units"),
        (KG, np.append(KG, KG[:100] * 1000), "other units"),
        (KG, KG * 2.2, "other units"),
        (CM, CM / 100, "other units"),
        (MONTHS, MONTHS // 12, "other units"),
        (MONTHS, MONTHS * 30, "other units"),
        (KG - 10, 100 * (KG - 10), "other units"),
        (YES, 2 - YES, "other codes"),
        (SEX, SEX.rename_categories(["1", "2"]), "other codes"),
        (SEX, SEX.rename_categories(["femme", "homme"]), "other codes"),
    ],
)
def test_check_summaries_rejects_other_units_or_codes(training, new, problem):
    with pytest.raises(InputError, match=problem):
        check_column(training, new)


@pytest.mark.parametrize(
    ("training", "new"),
    [
        (KG, np.append(KG, [25, 9800])),
        (KG, KG + 2),
        (KG, KG[KG < 9]),
        (MONTHS[(MONTHS >= 12) & (MONTHS < 24)], MONTHS),
        (np.repeat([2010, 2014, 2018], 30), np.full(50, 2022)),
        (YES, np.ones(50)),
        (YES, np.append(YES, 2)),
        (SEX, pd.Categorical(["other"] * 3)),
        (pd.Categorical([f"district {n % 20}" for n in range(300)]), pd.Categorical(["district 21"] * 50)),
    ],
)
def test_check_summaries_accepts_another_population(training, new):
    assert check_column(training, new)
