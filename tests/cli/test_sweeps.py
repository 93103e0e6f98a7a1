import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given
from hypothesis import strategies as st

from surveyrisk.cli.sweeps import expand_sweeps, find_sweeps
from surveyrisk.errors import InputError


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("model=lgb,rf+dt", ["lgb", "rf+dt"]),
        ("seed=range(0,6,2)", ["0", "2", "4"]),
        ("seed=choice(3,1)", ["3", "1"]),
        ("search=glob(*,exclude=thorough)", ["default", "none"]),
        ("dataset.ignore=[a],[a,b]", ["[a]", "[a,b]"]),
        ("dataset.filter=x in (1, 2), región == 'a,b'", ["x in (1, 2)", "región == 'a,b'"]),
        ("dataset.name=don't,can't", ["don't", "can't"]),
        (r"dataset.name=a\,b,007,2027.10", ["a,b", "007", "2027.10"]),
    ],
)
def test_find_sweeps_lists_the_values_as_typed(argument, expected):
    assert find_sweeps(["threshold=0.5", "models=[lgb,xgb]", argument]) == {
        argument.partition("=")[0]: expected
    }


@given(st.lists(st.sampled_from(["a", "b_c", "1", "0.5", "[a,b]", "[[1,2],c]"]), min_size=2, max_size=4))
def test_find_sweeps_agrees_with_hydra(values):
    argument = f"key={','.join(values)}"
    expected = list(OverridesParser.create().parse_override(argument).sweep_string_iterator())
    assert find_sweeps([argument]) == {"key": expected}


def test_expand_sweeps_varies_the_last_key_fastest():
    assert expand_sweeps(["a=1,2", "~b", "c=x,y"]) == [[f"a={a}", "~b", f"c={c}"] for a in "12" for c in "xy"]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("seed=0,", "has an empty value"),
        ("seed=range(0,0)", "gives no value"),
        ("seed=range(a,b)", "is not a valid sweep"),
        ("threshold=interval(0,1)", "is not a finite sweep"),
    ],
)
def test_expand_sweeps_rejects_an_invalid_sweep(argument, message):
    with pytest.raises(InputError, match=message):
        expand_sweeps([argument])
