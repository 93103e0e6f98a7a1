import base64
import re
from functools import partial
from xml.etree import ElementTree

import pandas as pd

from surveyrisk.evaluation.scores import Difference
from surveyrisk.report.items import ReportItem, Section
from surveyrisk.report.plots import charts
from surveyrisk.report.writers.html import write_report
from surveyrisk.report.writers.tables import format_columns


def write_page(directory, *parts, title="Title", simulated=False):
    write_report(directory, title, [title], [Section(title, parts)], simulated)
    return (directory / "report.html").read_text(encoding="utf-8")


def test_write_report_escapes_labels_in_page_and_figures(tmp_path, recwarn):
    labels = ["<b>north</b> & co", r"$\frac{$ 5 to $10", "_first", "ঢাকা", "{{ 7 * 7 }}", "bell\x07"]
    table = pd.DataFrame({"name": labels, "x": range(6), labels[0]: 1.0})
    items = [
        ReportItem("bars", labels[0], table, partial(charts.plot_bars, label="name", values=["x"])),
        ReportItem("lines", "", table, partial(charts.plot_lines, x="x", y="x", by="name")),
    ]
    page = write_page(tmp_path, labels[0], *items, title=labels[0])
    assert "<b>north" not in page
    assert "&lt;b&gt;north&lt;/b&gt; &amp; co" in page
    assert "{{ 7 * 7 }}" in page
    for name in ("bars", "lines"):
        texts = set(ElementTree.parse(tmp_path / "figures" / f"{name}.svg").getroot().itertext())
        assert set(labels[:5]) <= texts
    assert not recwarn.list


def test_write_report_embeds_figures_and_writes_svg_and_csv(tmp_path):
    table = pd.DataFrame({"x": [1, 2], "y": [0.25, 0.5]})
    page = write_page(
        tmp_path, ReportItem("curve", "A curve.", table, partial(charts.plot_lines, x="x", y="y"))
    )
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    assert base64.b64encode((tmp_path / "figures/curve.svg").read_text("utf-8").encode()).decode() in page
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "figures/curve.csv"), table)


def test_write_report_keeps_file_names_unique_and_inside_directory(tmp_path):
    write_page(
        tmp_path / "out", *(ReportItem(name, "", pd.DataFrame({"a": [1]})) for name in ["../x", "a/b", "A b"])
    )
    assert [file.parent.name for file in tmp_path.rglob("*.csv")] == ["figures"] * 3


def test_write_report_truncates_long_table_only_on_page(tmp_path):
    page = write_page(
        tmp_path, ReportItem("long", "", pd.DataFrame({"area": [f"a{n}" for n in range(5000)]}))
    )
    assert "a4999" not in page
    assert "the CSV has all 5,000" in page
    assert len(pd.read_csv(tmp_path / "figures/long.csv")) == 5000


def test_write_report_labels_simulated_data(tmp_path):
    assert "data are simulated" in write_page(tmp_path, "text", simulated=True)
    assert "data are simulated" not in write_page(tmp_path, "text")


def test_write_report_expands_estimate_to_three_csv_columns(tmp_path):
    table = pd.DataFrame({"model": ["a", "b"], "gain": [Difference(-0.02, -0.05, 0.01), None]})
    assert format_columns(table)[1].cells == ["−0.020 (−0.050 to +0.010)", ""]
    write_page(tmp_path, ReportItem("gains", "", table))
    saved = pd.read_csv(tmp_path / "figures/gains.csv", index_col="model")
    assert saved.loc["a"].to_dict() == {"gain": -0.02, "gain_low": -0.05, "gain_high": 0.01}
    assert saved.loc["b"].isna().all()


def test_write_report_numbers_tables_in_reading_order(tmp_path):
    page = write_page(
        tmp_path, *(ReportItem(name, "", pd.DataFrame({"a": [1]})) for name in ("first", "table_1"))
    )
    assert page.index("Table 1") < page.index("Table 2")
