import numpy as np
import pandas as pd

from surveyrisk.report.writers.tables import format_columns


def test_format_columns_merges_interval_in_format_of_estimate():
    table = pd.DataFrame(
        {
            "n": [1200, 7],
            "mean_risk": [0.1234, np.nan],
            "low": [0.1, np.nan],
            "high": [0.155, np.nan],
            "p": [1e-9, 0.04],
        }
    )
    assert [(column.header, column.cells) for column in format_columns(table, percent=["mean_risk"])] == [
        ("n", ["1,200", "7"]),
        ("Mean risk", ["12.3%", "–"]),
        ("95% interval", ["10.0% to 15.5%", "–"]),
        ("p", ["<0.001", "0.040"]),
    ]
