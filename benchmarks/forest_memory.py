"""Compare the unsupervised forest's sparse coordinates with dense classical scaling, and measure their memory.

python benchmarks/forest_memory.py
"""

import time
import tracemalloc

import numpy as np
from scipy.linalg import eigh

from surveyrisk.config.panel import SimulatedCounties
from surveyrisk.data.load import load_sample
from surveyrisk.data.sample import Sample
from surveyrisk.preprocessing.proximity import UnsupervisedForest


def compare_with_dense_scaling(sample: Sample, row_count: int) -> None:
    X = sample.predictors[:row_count]
    start_time = time.process_time()
    forest = UnsupervisedForest().fit(X, sample)
    print(
        f"{row_count:,} rows: forest and sparse coordinates in {time.process_time() - start_time:.1f} CPU-s"
    )
    start_time, leaves = time.process_time(), forest.encode_leaves(X)
    gram = (leaves @ leaves.T).toarray() / (2 * forest.trees)
    centered_gram = gram - gram.mean(axis=0) - gram.mean(axis=1, keepdims=True) + gram.mean()
    eigenvalues, eigenvectors = eigh(centered_gram, subset_by_index=[row_count - 3, row_count - 1])
    dense, sparse = (eigenvectors * np.sqrt(eigenvalues))[:, ::-1], forest.transform(X).to_numpy()
    # The sign of each eigenvector is arbitrary.
    max_error = np.abs(dense * np.sign((dense * sparse).sum(axis=0)) - sparse).max()
    print(
        f"  dense coordinates in {time.process_time() - start_time:.1f} CPU-s; maximum error {max_error:.0e}"
    )


def measure_memory(sample: Sample, row_count: int) -> None:
    tracemalloc.start()
    start_time = time.process_time()
    UnsupervisedForest().fit_transform(sample.predictors[:row_count], sample)
    peak_bytes, seconds = tracemalloc.get_traced_memory()[1], time.process_time() - start_time
    tracemalloc.stop()
    dense_bytes = 8 * row_count**2
    print(
        f"{row_count:,} rows: {seconds:.0f} CPU-s, peak {peak_bytes / 1e6:.0f} MB (n x n: {dense_bytes / 1e9:.1f} GB)"
    )


def main() -> None:
    sample = load_sample(SimulatedCounties(counties=30_000, periods=2))
    compare_with_dense_scaling(sample, 5745)
    for row_count in (15_000, 30_000, 60_000):
        measure_memory(sample, row_count)


if __name__ == "__main__":
    main()
