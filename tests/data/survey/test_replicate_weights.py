import numpy as np
import pytest

from surveyrisk.errors import InputError


def test_replicate_weights_are_rejected_until_the_design_is_stated(load_rows, rows):
    rng = np.random.default_rng(0)
    rows["w"] = rng.uniform(1, 9, len(rows))
    rows = rows.assign(
        **{f"x{number}": rows["w"] * rng.choice([0.5, 1.5], len(rows)) for number in range(1, 9)}
    )
    rows = rows.assign(**{f"visit{number}": rng.poisson(5, len(rows)) for number in range(1, 5)})
    for settings in ({}, {"predictors": ["age"]}):
        with pytest.raises(InputError, match="x1 to x8 look like replicate weights"):
            load_rows(rows, weight="w", **settings)
    for settings in ({"cluster": "psu"}, {"ignore": ["x[0-9]*"]}):
        assert {"x1", "x8", "visit1"} & set(load_rows(rows, weight="w", **settings).predictors) == {"visit1"}
