"""Store a ranker as a directory of JSON and plain arrays, so that loading one runs no code.

The field names in this module are the file format. To change one, increase `FORMAT_VERSION` and add a migration.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np

from surveyrisk.errors import InputError
from surveyrisk.targeting.ranking.lexical import Lexicon
from surveyrisk.targeting.ranking.matcher import Matcher
from surveyrisk.targeting.ranking.network import Network
from surveyrisk.targeting.ranking.ranker import LexicalRanker, Ranker, TrainedRanker
from surveyrisk.targeting.ranking.ranking_svm import RankingSvm

FORMAT_VERSION = 2
STATE_FILE = "ranker.json"
ARRAY_FILE = "weights.npz"
"""Only a trained ranker has it: the array `classifiers`, and `NETWORK_ARRAYS` if it has a network."""
RANKER_FILES = (STATE_FILE, ARRAY_FILE)
NETWORK_ARRAYS = ("trigrams", "convolution", "semantic")

type State = dict[str, Any]


def save_ranker(ranker: Ranker, directory: Path) -> None:
    """Create `directory` and write `ranker` to it in the current format."""
    directory.mkdir(parents=True)
    state: State = {"format": FORMAT_VERSION, "half_weight_position": ranker.half_weight_position}
    if isinstance(ranker, LexicalRanker):
        state |= {"kind": "lexical", "lexicon": _encode_lexicon(ranker.lexicon)}
    else:
        matcher, network = ranker.matcher, ranker.matcher.network
        state |= {
            "kind": "trained",
            "lexicon": _encode_lexicon(matcher.lexicon),
            "diseases": matcher.diseases,
            "network": {"max_words": network.max_words} if network else None,
            "seen_svm": _encode_svm(ranker.seen_svm),
            "unseen_svm": _encode_svm(ranker.unseen_svm),
        }
        arrays: State = {name: network.weights[name] for name in NETWORK_ARRAYS} if network else {}
        np.savez_compressed(directory / ARRAY_FILE, classifiers=matcher.classifiers, **arrays)
    (directory / STATE_FILE).write_text(json.dumps(state), encoding="utf-8")


def load_ranker(directory: Path) -> Ranker:
    """Return the ranker in `directory`. Raise InputError if it is missing, corrupt or in a newer format."""
    try:
        state = json.loads((directory / STATE_FILE).read_text(encoding="utf-8"))
        version = state.get("format", 1)
        if version <= FORMAT_VERSION:
            return _decode_ranker(_migrate_format_1(state) if version == 1 else state, directory)
    except Exception as error:  # NumPy, zipfile, zlib and json each raise their own types for corrupt data.
        raise InputError(
            f"{directory} holds no whole ranker. Name the directory `ranker` in the output of `surveyrisk target`."
        ) from error
    raise InputError(
        f"the ranker in {directory} has format {version}, and this release reads up to format {FORMAT_VERSION}. "
        "Upgrade surveyrisk."
    )


def _encode_lexicon(lexicon: Lexicon) -> State:
    return {
        "document_frequencies": lexicon.document_frequencies,
        "document_count": lexicon.document_count,
        "mean_length": lexicon.mean_length,
    }


def _encode_svm(svm: RankingSvm) -> State:
    return {"weights": svm.weights, "intercept": svm.intercept}


def _decode_lexicon(state: State) -> Lexicon:
    return Lexicon(state["document_frequencies"], state["document_count"], state["mean_length"])


def _decode_svm(state: State) -> RankingSvm:
    return RankingSvm(state["weights"], state["intercept"])


def _decode_ranker(state: State, directory: Path) -> Ranker:
    lexicon = _decode_lexicon(state["lexicon"])
    if state["kind"] == "lexical":
        return LexicalRanker(lexicon, state["half_weight_position"])
    network = None
    with (directory / ARRAY_FILE).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        if state["network"]:
            network = Network({name: arrays[name] for name in NETWORK_ARRAYS}, state["network"]["max_words"])
        matcher = Matcher(lexicon, state["diseases"], arrays["classifiers"], network)
    seen_svm, unseen_svm = _decode_svm(state["seen_svm"]), _decode_svm(state["unseen_svm"])
    return TrainedRanker(matcher, seen_svm, unseen_svm, state["half_weight_position"])


def _migrate_format_1(state: State) -> State:
    """Return the format 2 equivalent of `state`. Format 1 has no `format` field, and the same arrays."""
    matcher = state.get("matcher")
    lexicon = (matcher or state)["lexicon"]
    migrated = {
        "kind": "trained" if matcher else "lexical",
        "half_weight_position": state["fade"],
        "lexicon": {
            "document_frequencies": lexicon["reports_with"],
            "document_count": lexicon["reports"],
            "mean_length": lexicon["mean_length"],
        },
    }
    if matcher:
        migrated |= {
            "diseases": matcher["diseases"],
            "network": {"max_words": matcher["network"]["lead"]} if matcher["network"] else None,
            "seen_svm": state["seen"],
            "unseen_svm": state["unseen"],
        }
    return migrated
