from functools import partial

import numpy as np
import pandas as pd

from surveyrisk.report.items import ReportItem
from surveyrisk.report.plots.embeddings import plot_umap_clusters
from surveyrisk.report.plots.style import render_figure


def test_plot_umap_clusters_labels_rates_and_omits_suppressed_rate():
    table = pd.DataFrame(
        {
            "side": ["training", "training", "test"],
            "cluster": ["cluster 1", "noise", "cluster 1"],
            "x": [0, 1, 0],
            "y": [0, 1, 0],
            "n": [40, 30, 5],
            "cluster_rate": [0.25, 0.1, np.nan],
        }
    )
    plot = partial(plot_umap_clusters, cluster_names=["cluster 1", "smaller clusters", "noise"])
    svg, _ = render_figure(ReportItem("umap", "", table, plot))
    for label in ("Training rows", "Test rows", "cluster 1: 25.0%", "noise: 10.0%", "cluster 1"):
        assert f">{label}<" in svg
