import math

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from surveyrisk.config.options import load_option, merge_dicts
from surveyrisk.config.ranker import RankerSettings
from surveyrisk.config.simulated_vaccines import SimulatedVaccines
from surveyrisk.data.simulated.vaccines import simulate_reports
from surveyrisk.targeting.ranking.lexical import BUCKET_COUNT, Lexicon, TermCounts
from surveyrisk.targeting.ranking.network import train_network
from surveyrisk.targeting.ranking.ranker import LexicalRanker, TrainedRanker
from surveyrisk.targeting.ranking.ranking_svm import RankingSvm, TooFewLabelsError
from surveyrisk.targeting.ranking.storage import load_ranker, save_ranker
from surveyrisk.targeting.ranking.tokens import hash_trigrams, tokenize_text

SMALL_SETTINGS = RankerSettings.parse_settings(
    merge_dicts(load_option("ranker", "default"), {"folds": 2, "network": {"steps": 60, "buckets": 1024}})
)
REPORTS = simulate_reports(SimulatedVaccines(reports=240), [f"Area {number}" for number in range(15)])
TRAIN_REPORTS, TEST_REPORTS = REPORTS[:160], REPORTS[160:]


@pytest.fixture(scope="module")
def ranker():
    pytest.importorskip("optax")
    return TrainedRanker.fit(list(TRAIN_REPORTS["text"]), list(TRAIN_REPORTS["diseases"]), SMALL_SETTINGS, 0)


def test_tokenize_text_removes_case_accents_and_numbers():
    assert tokenize_text("Fièvre JAUNE: 12 H5N1, खसरा") == ["fievre", "jaune", "h5n1", "खसरा"]


def test_hash_trigrams_encodes_letter_trigrams():
    hashed = hash_trigrams(["flu", "flue"], BUCKET_COUNT)
    assert hashed.getnnz(axis=1).tolist() == [3, 4]
    assert (hashed @ hashed.T)[0, 1] == pytest.approx(2 / math.sqrt(12))


def test_bm25_and_soft_cosine_match_formulas():
    texts = TermCounts.from_texts(
        [tokenize_text(text) for text in ("measles measles here", "measles", "measels there")]
    )
    lexicon, query = Lexicon.from_counts(texts), TermCounts.from_texts([["measles"]])
    assert lexicon.compute_bm25(query, texts).ravel() == pytest.approx(
        [2 / (2 + 1.5 * (0.25 + 0.75 * 3 / 2)), 1 / (1 + 1.5 * (0.25 + 0.75 / 2)), 0]
    )
    trigrams = hash_trigrams(texts.terms, BUCKET_COUNT)
    similarity = (trigrams @ trigrams.T).toarray()
    q = query.select_terms(texts.terms).toarray()[0]
    d = np.log1p(2 * texts.matrix.toarray()[2]) * lexicon.compute_idf(texts.terms)
    expected = q @ similarity @ d / math.sqrt(q @ similarity @ q * (d @ similarity @ d))
    assert lexicon.compute_soft_cosine(query, texts)[2, 0] == pytest.approx(expected, rel=1e-5)


def test_train_network_matches_texts_without_query_words():
    pytest.importorskip("optax")
    signs = ["a spreading rash", "limp legs", "watery stools"]
    texts = [
        tokenize_text(f"{subject} with {sign}") for subject in ("boys", "girls", "adults") for sign in signs
    ]
    queries = [["measles"], ["polio"], ["cholera"]]
    network = train_network(queries, texts, np.tile(np.eye(3, dtype=bool), (3, 1)), SMALL_SETTINGS.network, 0)
    cosine = network.compute_cosines(
        queries, [tokenize_text(f"some infants have {sign} today") for sign in signs]
    )
    assert (np.diag(cosine) > (cosine - 2 * np.eye(3)).max(axis=1) + 0.3).all()


def test_ranking_svm_weights_informative_feature():
    rng = np.random.default_rng(0)
    relevant = rng.random((300, 4)) < 0.2
    scores = {"signal": relevant + rng.normal(0, 0.5, (300, 4)), "noise": rng.normal(size=(300, 4))}
    weights = RankingSvm.fit([(scores, relevant)], list(scores), 0).weights
    assert weights["signal"] == pytest.approx(4, abs=1)
    assert abs(weights["noise"]) < 0.4


@pytest.mark.parametrize("query", ["measles", "Measels"])
def test_rank_puts_relevant_reports_first_for_exact_and_misspelt_query(ranker, query):
    relevant = [names == ("measles",) for names in TEST_REPORTS["diseases"]]
    ranking = ranker.rank([query], list(TEST_REPORTS["text"]))
    assert average_precision_score(relevant, ranking.score[query]) == 1
    assert ranking.high[query].tolist() == relevant


def test_rank_finds_unseen_disease_and_no_absent_disease(ranker):
    texts = [
        *TEST_REPORTS["text"],
        "Mumps is spreading in two schools.",
        "Hepatitis E is spreading in a camp.",
    ]
    ranking = ranker.rank(["mumps", "tetanus", "hepatitis B", "hepatitis E"], texts)
    assert ranking.score[["mumps", "hepatitis E"]].idxmax().tolist() == [80, 81]
    assert ranking.high.sum().tolist() == [1, 0, 0, 1]


def test_rank_scores_reports_independently(ranker):
    batch_scores = ranker.rank(["polio"], [*TEST_REPORTS["text"], ""]).score
    assert ranker.rank(["polio"], [TEST_REPORTS["text"].iloc[0]]).score.iloc[0, 0] == pytest.approx(
        batch_scores.iloc[0, 0], rel=1e-4
    )


def test_lexical_ranker_classes_early_mention_as_high():
    texts = ["Yellow fever in the north", "Dengue fever, yellow skin", "word " * 200 + "yellow fever", "..."]
    ranking = LexicalRanker.fit(texts, SMALL_SETTINGS).rank(["yellow fever"], texts)
    assert ranking.high["yellow fever"].tolist() == [True, False, False, False]
    assert ranking.score["yellow fever"].idxmax() == 0


def test_load_ranker_reproduces_scores_of_saved_ranker(ranker, tmp_path):
    texts = list(TEST_REPORTS["text"])
    without_network = TrainedRanker.fit(
        list(TRAIN_REPORTS["text"]),
        list(TRAIN_REPORTS["diseases"]),
        SMALL_SETTINGS.model_copy(update={"network": None}),
        0,
    )
    rankers = {
        "trained": ranker,
        "without_network": without_network,
        "lexical": LexicalRanker.fit(texts, SMALL_SETTINGS),
    }
    for name, original in rankers.items():
        save_ranker(original, tmp_path / name)
        loaded = load_ranker(tmp_path / name)
        pd.testing.assert_frame_equal(
            loaded.rank(["polio"], texts).score, original.rank(["polio"], texts).score
        )


@pytest.mark.parametrize("labels", [[["polio"]] * 40, [["polio"]] * 20 + [["mumps"]] * 20, [[]] * 40])
def test_trained_ranker_rejects_insufficient_labels(labels):
    with pytest.raises(TooFewLabelsError):
        TrainedRanker.fit(["a report"] * 40, labels, SMALL_SETTINGS.model_copy(update={"network": None}), 0)


def test_whos_later_reports_are_ranked_with_a_mean_average_precision_of_096(reference):
    pytest.importorskip("optax")
    labels = pd.read_csv(reference / "outbreak_reports/labels.csv").groupby("don_id")["disease"].agg(set)
    reports = pd.read_csv(reference / "outbreak_reports/documents.csv.gz").join(labels, on="don_id").dropna()
    reports = reports.sort_values("date", kind="stable")
    train, test = reports[reports["date"] < "2016"], reports[reports["date"] >= "2016"]
    queries = list(test["disease"].explode().value_counts().loc[lambda count: count >= 5].index)
    settings = RankerSettings.parse_settings(load_option("ranker", "default"))
    trained = TrainedRanker.fit(list(train["text"]), list(train["disease"]), settings, 0)
    relevant = [[query in names for query in queries] for names in test["disease"]]
    assert (len(test), len(queries)) == (752, 21)
    assert average_precision_score(relevant, trained.rank(queries, list(test["text"])).score) >= 0.96
