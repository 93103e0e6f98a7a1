"""Measure the ranker of outbreak reports, and each of its components, on WHO's Disease Outbreak News.

    python benchmarks/ranker_accuracy.py DIRECTORY [--split 2016] [--until 2100] [--seed 0] [--output DIRECTORY]

DIRECTORY holds documents.csv.gz and labels.csv. Reports before --split train. Each disease with at least five
reports from then on is a query, and all labelled reports with a text are ranked. To tune a hyperparameter
without using the test years, use `--split 2008 --until 2016`.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import average_precision_score, f1_score
from sklearn.svm import LinearSVC

from surveyrisk.config.options import load_option
from surveyrisk.config.ranker import RankerSettings
from surveyrisk.targeting.ranking.lexical import Lexicon, TermCounts
from surveyrisk.targeting.ranking.ranker import LexicalRanker, TrainedRanker
from surveyrisk.targeting.ranking.tokens import tokenize_text

MIN_TEST_REPORT_COUNT = 5


def misspell_query(query: str, rng: np.random.Generator) -> str:
    """Return `query` with one inner letter dropped, doubled or swapped in each word of four letters or more."""

    def add_typo(word: str) -> str:
        index = rng.integers(1, len(word) - 2)
        prefix, letter, next_letter, suffix = word[:index], word[index], word[index + 1], word[index + 2 :]
        typos = [next_letter, letter * 2 + next_letter]
        if next_letter != letter:
            typos.append(next_letter + letter)
        return prefix + rng.choice(typos) + suffix

    return " ".join(add_typo(word) if len(word) >= 4 else word for word in tokenize_text(query))


def read_reports(directory: Path) -> pd.DataFrame:
    """Return the labelled reports that have a text, by date. `disease` holds a set of labels."""
    labels = pd.read_csv(directory / "labels.csv").groupby("don_id").disease.agg(set)
    reports = pd.read_csv(directory / "documents.csv.gz").join(labels, on="don_id", how="inner")
    return reports.dropna(subset="text").sort_values("date", kind="stable")


def encode_labels(reports: pd.DataFrame, diseases: list[str]) -> np.ndarray:
    """Return a Boolean matrix with a row per report and a column per disease."""
    return np.array([[disease in labels for disease in diseases] for labels in reports.disease])


def fit_rankers(train: pd.DataFrame, test: pd.DataFrame, settings: RankerSettings, seed: int) -> dict:
    start_cpu_time, start_time = time.process_time(), time.perf_counter()
    ranker = TrainedRanker.fit(list(train.text), list(train.disease), settings, seed)
    print(
        f"training: {time.perf_counter() - start_time:.0f} s, {time.process_time() - start_cpu_time:.0f} s of CPU"
    )
    ablated_settings = settings.model_copy(update={"network": None})
    return {
        "whole ranker": ranker,
        "without the network": TrainedRanker.fit(
            list(train.text), list(train.disease), ablated_settings, seed
        ),
        "without labels": LexicalRanker.fit(list(test.text), settings),
    }


def score_baselines(
    train: pd.DataFrame, train_labels: np.ndarray, test: pd.DataFrame, queries: list[str]
) -> dict[str, np.ndarray]:
    """Return each baseline's scores, with a row per test report and a column per query."""
    counts = TermCounts.from_texts([tokenize_text(text) for text in test.text])
    bm25_scores = Lexicon.from_counts(counts).compute_bm25(
        TermCounts.from_texts([tokenize_text(query) for query in queries]), counts
    )
    vectorizer, svm_scores = TfidfVectorizer(sublinear_tf=True), bm25_scores.copy()
    X_train, X_test = vectorizer.fit_transform(train.text), vectorizer.transform(test.text)
    for column in np.flatnonzero(train_labels.any(axis=0)):
        svm = LinearSVC(random_state=0).fit(X_train, train_labels[:, column])
        svm_scores[:, column] = svm.decision_function(X_test)
    return {"baseline: plain BM25": bm25_scores, "baseline: TF-IDF SVM, else BM25": svm_scores}


def score_components(
    ranker: TrainedRanker, settings: RankerSettings, test: pd.DataFrame, queries: list[str]
) -> dict[str, np.ndarray]:
    """Return the scores of each of the ranker's components alone, shaped like those of `score_baselines`."""
    query_tokens, report_tokens = ([tokenize_text(text) for text in texts] for texts in (queries, test.text))
    scores = ranker.matcher.compute_features(
        query_tokens, report_tokens, TermCounts.from_texts(report_tokens, settings.fade)
    )
    return {f"component: {name}": scores[name] for name in ("bm25", "soft_cosine", "cosine", "classifier")}


def compute_means(table: pd.DataFrame, is_seen: np.ndarray) -> pd.DataFrame:
    """Return the means of `table`, whose rows are the queries and then their misspelt copies."""
    exact, misspelt = table[: len(is_seen)], table[len(is_seen) :]
    groups = {"all": exact, "seen": exact[is_seen], "unseen": exact[~is_seen]}
    groups |= {"misspelt": misspelt, "misspelt, unseen": misspelt[~is_seen]}
    return pd.DataFrame({name: group.mean() for name, group in groups.items()})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("directory", type=Path)
    parser.add_argument("--split", default="2016")
    parser.add_argument("--until", default="2100")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, help="a directory for the printed tables, as CSV")
    arguments = parser.parse_args()

    reports = read_reports(arguments.directory)
    train = reports[reports.date < arguments.split]
    test = reports[(reports.date >= arguments.split) & (reports.date < arguments.until)]
    report_counts = test.disease.explode().value_counts()
    diseases = sorted(report_counts.index[report_counts >= MIN_TEST_REPORT_COUNT])
    train_labels, test_labels = encode_labels(train, diseases), encode_labels(test, diseases)
    is_seen = train_labels.any(axis=0)
    print(f"{len(train)} reports train, {len(test)} test; {len(diseases)} queries, {sum(~is_seen)} unseen")

    settings = RankerSettings.parse_settings(load_option("ranker", "default"))
    rankers = fit_rankers(train, test, settings, arguments.seed)
    rng = np.random.default_rng(0)
    queries = [*diseases, *(misspell_query(disease, rng) for disease in diseases)]
    rankings = {name: ranker.rank(queries, list(test.text)) for name, ranker in rankers.items()}
    scores = score_baselines(train, train_labels, test, queries)
    scores |= score_components(rankers["whole ranker"], settings, test, queries)
    scores |= {name: ranking.score.to_numpy() for name, ranking in rankings.items()}

    truth = np.hstack([test_labels, test_labels])
    average_precision = pd.DataFrame(
        {name: average_precision_score(truth, score, average=None) for name, score in scores.items()}
    )
    f1 = pd.DataFrame(
        {name: f1_score(truth, ranking.high, average=None) for name, ranking in rankings.items()}
    )
    by_query = {
        "train": train_labels.sum(axis=0),
        "test": test_labels.sum(axis=0),
        "AP": average_precision["whole ranker"][: len(diseases)],
        "F1": f1["whole ranker"][: len(diseases)],
    }
    tables = {
        "average_precision": compute_means(average_precision, is_seen),
        "f1": compute_means(f1, is_seen),
        "queries": pd.DataFrame(by_query).set_axis(diseases),
    }
    for name, table in tables.items():
        print(f"\n{name}\n{table.round(3).to_string()}")
        if arguments.output:
            arguments.output.mkdir(parents=True, exist_ok=True)
            table.to_csv(arguments.output / f"{name}.csv")


if __name__ == "__main__":
    main()
