"""The style that all figures share, and their rendering as SVG."""

import io
import re
import warnings

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.rcsetup import cycler

from surveyrisk.report.items import ReportItem

TEXT_COLOUR, GREY, GRID_COLOUR = "#1d2733", "#7b8794", "#e4e8ec"
BLUE, ORANGE = "#0b6aa8", "#d55e00"
PALETTE = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", TEXT_COLOUR, GREY)
"""After Okabe and Ito, "Color universal design": distinct to colour-blind readers."""
FULL_WIDTH, HALF_WIDTH = 7.6, 3.8
"""Widths in inches. Two half-width figures in a row stand side by side."""

RC_PARAMS: dict = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.labelcolor": TEXT_COLOUR,
    "axes.prop_cycle": cycler(linestyle=["-", "--", ":"]) * cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,  # A fixed position avoids measuring every tick label.
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9,
    "grid.color": GRID_COLOUR,
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "lines.markersize": 4.5,
    "svg.fonttype": "none",  # Text stays text, so the browser finds a font for any script.
    "svg.hashsalt": "surveyrisk",
    "text.color": TEXT_COLOUR,
    "text.parse_math": False,
    "xtick.color": GREY,
    "xtick.labelcolor": TEXT_COLOUR,
    "ytick.color": GREY,
    "ytick.labelcolor": TEXT_COLOUR,
}
INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def render_figure(item: ReportItem) -> tuple[str, float]:
    """Return the figure of `item` as SVG, and its width in inches. Rasterised artists are embedded as images."""
    assert item.draw is not None
    with matplotlib.rc_context(RC_PARAMS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure = Figure(figsize=(FULL_WIDTH, 3.6), dpi=72, layout="constrained")
        canvas = FigureCanvasSVG(figure)
        item.draw(figure, item.table)
        # Laid out here and printed by the canvas, because savefig would draw everything twice.
        if isinstance(engine := figure.get_layout_engine(), ConstrainedLayoutEngine):
            engine.execute(figure)
            figure.set_layout_engine("none")
        figure.set_dpi(200)
        buffer = io.StringIO()
        canvas.print_svg(buffer, metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
    return INVALID_XML_CHARACTERS.sub(" ", buffer.getvalue()), float(figure.get_figwidth())
