import numpy as np

from surveyrisk.areas.ranks import estimate_rank_uncertainty


def test_estimate_rank_uncertainty_ranks_highest_value_first():
    ranks = estimate_rank_uncertainty(np.array([[0.1, 0.5, 0.4], [0.1, 0.4, 0.5]] * 50), worst_count=1)
    assert ranks.to_numpy().tolist() == [[3, 3, 0], [1, 2, 0.5], [1, 2, 0.5]]
