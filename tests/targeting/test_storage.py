import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from surveyrisk.errors import InputError
from surveyrisk.targeting.ranking.storage import FORMAT_VERSION, load_ranker, save_ranker

FIXTURES = Path(__file__).parents[1] / "fixtures" / "rankers"
COMMON_FIELDS = {"format", "kind", "half_weight_position", "lexicon"}
TRAINED_FIELDS = COMMON_FIELDS | {"diseases", "network", "seen_svm", "unseen_svm"}


@pytest.mark.parametrize(
    ("kind", "expected_fields"), [("lexical", COMMON_FIELDS), ("trained", TRAINED_FIELDS)]
)
def test_save_ranker_writes_format_1_ranker_as_format_2(tmp_path, kind, expected_fields):
    source, directory = FIXTURES / f"format_1_{kind}", tmp_path / "ranker"
    save_ranker(load_ranker(source), directory)

    state = json.loads((directory / "ranker.json").read_text(encoding="utf-8"))
    assert (state["format"], state["kind"], set(state)) == (2, kind, expected_fields)
    assert set(state["lexicon"]) == {"document_frequencies", "document_count", "mean_length"}
    expected = pd.read_csv(source / "simulated_scores.csv", index_col="text")
    ranking = load_ranker(directory).rank(list(expected), list(expected.index))
    assert np.allclose(ranking.score, expected, rtol=0, atol=1e-5)


def test_load_ranker_rejects_newer_format_in_one_line(tmp_path):
    (tmp_path / "ranker.json").write_text(json.dumps({"format": FORMAT_VERSION + 1}))
    with pytest.raises(InputError, match=f"has format {FORMAT_VERSION + 1}.*Upgrade surveyrisk") as error:
        load_ranker(tmp_path)
    assert "\n" not in str(error.value)


def test_load_ranker_rejects_empty_directory(tmp_path):
    with pytest.raises(InputError, match="holds no whole ranker"):
        load_ranker(tmp_path)


@pytest.mark.parametrize("file_name", ["ranker.json", "weights.npz"])
def test_load_ranker_rejects_truncated_file(tmp_path, file_name):
    directory = shutil.copytree(FIXTURES / "format_1_trained", tmp_path / "ranker")
    path = directory / file_name
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="holds no whole ranker"):
        load_ranker(directory)
