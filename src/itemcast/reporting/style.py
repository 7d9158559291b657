"""The one look that every figure shares.

Decorate each function that draws with `@styled`. The style then applies inside it alone, so a
caller's own matplotlib settings neither change our figures nor are changed by them.
"""

import warnings
from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import Any, Literal

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from itemcast.files import write_atomically

# Okabe and Ito's colours stay distinct under the common kinds of colour blindness.
BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
VERMILION = "#d55e00"
SKY = "#56b4e9"
PURPLE = "#cc79a7"
INK = "#1f2933"
GREY = "#8a949e"
PALE = "#e6e9ec"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE, INK)
MARKERS = ("o", "s", "^", "D", "v", "P", "X")

REFERENCE_LINE: dict[str, Any] = {"color": INK, "linestyle": (0, (4, 3)), "linewidth": 0.9}
"""For a cap, a target or the line y = x."""

PAGE_WIDTH = 8.0
"""Inches. A figure this wide fills a page's column, with text at the size of its captions."""

_SETTINGS: dict[str, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "figure.labelsize": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 9,
    "grid.color": PALE,
    "grid.linewidth": 0.6,
    "image.cmap": "cividis",
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "lines.markersize": 4,
    "savefig.dpi": 160,
    "svg.fonttype": "none",
    "svg.hashsalt": "itemcast",
    "text.color": INK,
    # An id or label that holds a dollar sign is text, not a formula.
    "text.parse_math": False,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "xtick.labelsize": 8.5,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
    "ytick.labelsize": 8.5,
}

_NO_TIMESTAMP = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}

styled = matplotlib.style.context(_SETTINGS, after_reset=True)
"""A decorator that runs a drawing function under the shared style."""


@styled
def new_figure(
    rows: int = 1, columns: int = 1, *, height: float = 3.0, width: float = PAGE_WIDTH, **grid: Any
) -> tuple[Figure, Any]:
    """A figure and its axes, as from `pyplot.subplots`, with no window and no global state."""
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **grid)


def use_log_scale(axes: Axes, which: Literal["x", "y"]) -> None:
    """Make an axis logarithmic, with plain ticks: matplotlib's own are formulas."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    axis.set_minor_formatter(NullFormatter())


def save_figure(figure: Figure, path: str | Path) -> None:
    """Write a figure as SVG, PNG or PDF, by the path's suffix. Reruns give the same bytes."""
    path = Path(path)
    write_atomically(path, _render(figure, path.suffix.removeprefix(".").lower()))


def embed_figure(figure: Figure | str | Path) -> str:
    """A figure, or an SVG file of one, as a data address for an `<img>`."""
    with warnings.catch_warnings():
        # The browser draws an SVG's text, in whatever font has the characters.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        svg = _render(figure, "svg") if isinstance(figure, Figure) else Path(figure).read_bytes()
    return "data:image/svg+xml;base64," + b64encode(svg).decode()


@styled
def _render(figure: Figure, file_format: str) -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format=file_format, metadata=_NO_TIMESTAMP.get(file_format))
    return buffer.getvalue()
