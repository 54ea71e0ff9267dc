"""What all figures share: their look, fixed margins (automatic layout takes longer than drawing), and saving."""

import base64
import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator

from evalreport.report.styles import FAINT, FONTS, GRID, INK, MUTED, Style

# Widths in inches of a figure that fills the text block, or two thirds, a half or a third of it.
FULL, WIDE, HALF, THIRD = 6.85, 4.52, 3.36, 2.22
LEFT, BOTTOM, TOP, RIGHT = 0.46, 0.38, 0.08, 0.1
# Only crowds of points and grids of shades are rasterised.
_RASTER_DPI = 200

_SETTINGS: dict[Any, Any] = {
    # Text stays text, which is searchable and quick to set. It is measured in matplotlib's own font, so that no
    # figure depends on what is installed, and `picture` then names the report's.
    "svg.fonttype": "none",
    "figure.dpi": 72,
    "svg.hashsalt": "evalreport",
    "font.family": "DejaVu Sans",
    "font.size": 7,
    "text.parse_math": False,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.labelsize": 7.5,
    "axes.edgecolor": FAINT,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    # A fixed position spares the search for a free one.
    "axes.titley": 1.0,
    "grid.color": GRID,
    "grid.linewidth": 0.5,
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.major.pad": 0.5,
    "ytick.major.pad": 0,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "lines.linewidth": 1.25,
    "lines.solid_capstyle": "butt",
    "path.simplify_threshold": 0.15,
}


@contextmanager
def house_style() -> Iterator[None]:
    """The report's look, whatever the user's matplotlibrc says."""
    with mpl.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from", UserWarning)
        mpl.rcdefaults()
        mpl.rcParams.update(_SETTINGS)
        yield


def plot(width: float, height: float, x: str = "", y: str = "", left: float = LEFT, right: float = RIGHT) -> Axes:
    """Labelled axes in a new figure. Sizes are in inches."""
    figure = Figure((width, height))
    across, up = width - left - right, height - BOTTOM - TOP
    axes = figure.add_axes((left / width, BOTTOM / height, across / width, up / height))
    axes.set_xlabel(x)
    axes.set_ylabel(y)
    axes.xaxis.set_label_coords(0.5, -0.22 / up)
    axes.yaxis.set_label_coords((0.14 - left) / across, 0.5)
    for axis in (axes.xaxis, axes.yaxis):
        tick(axis, 4)
    return axes


def unit_square(width: float, x: str, y: str, right: float = RIGHT) -> Axes:
    """Square axes that both run from 0 to 1."""
    side = width - LEFT - right
    axes = plot(width, side + BOTTOM + TOP, x, y, right=right)
    axes.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MultipleLocator(0.2 if side > 2 else 0.5))
    return axes


def tick(axis: Axis, most: int) -> None:
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda number, _: tick_label(number)))


def tick_label(number: float) -> str:
    size, suffix = next(((size, s) for size, s in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if abs(number) >= size), (1, ""))
    scaled = f"{number / size:z.7g}{suffix}" if 1e4 <= abs(number) < 1e12 else f"{number:z.7g}"
    return scaled.replace("-", "−")


def stroke(style: Style) -> dict[str, Any]:
    return {"color": style.colour, "linestyle": (0, style.dashes) if style.dashes else "-"}


def mark(axes: Axes, x: Sequence[float], y: Sequence[float], style: Style, size: float = 5.5) -> None:
    axes.plot(x, y, style.marker, color=style.colour, ms=size, mec="white", mew=0.7, zorder=5)


def guide(axes: Axes, x: Sequence[float], y: Sequence[float]) -> None:
    """A line of reference, such as a diagonal."""
    axes.plot(x, y, color=FAINT, linewidth=0.6, zorder=1.5)


class _FlatRenderer(RendererSVG):
    """Leaves out the nested group around each artist: two thirds of the elements that the PDF engine would visit."""

    def open_group(self, s: str, gid: int | str | None = None) -> None:
        pass

    def close_group(self, s: str) -> None:
        pass


def picture(axes: Axes) -> str:
    """The figure as a data: URI."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.patch.set_visible(False)
    width, height = figure.get_size_inches()
    buffer = io.StringIO()
    no_metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    vectors = cast(Any, _FlatRenderer)(width * 72, height * 72, buffer, image_dpi=_RASTER_DPI, metadata=no_metadata)
    figure.draw(cast(Any, MixedModeRenderer)(figure, width, height, _RASTER_DPI, vectors))
    vectors.finalize()
    svg = buffer.getvalue()
    svg = svg[svg.index("<svg") :].replace("font-family: 'DejaVu Sans'", f"font-family:{FONTS}")
    svg = re.sub(r' d="[^"]*"', lambda path: re.sub(r"(\.\d\d)\d+|\s+(?=\n)|\n", r"\1", path[0]), svg)
    svg = re.sub(r">\s+<", "><", svg)
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
