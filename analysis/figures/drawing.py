"""What all figures share: their style, and their formats."""

import io
import textwrap
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from analysis.tables import write_csv

# Okabe and Ito's colours, which people with colour blindness can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555", "#b8ad1a")
MAX_LABELS = 100
MAX_LETTERS = 40
# A PDF carries its letters. DejaVu Sans ships with matplotlib, and lacks the scripts of East Asia.
FALLBACK_FONTS = ("Noto Sans CJK JP", "WenQuanYi Zen Hei", "Arial Unicode MS", "Microsoft YaHei")
STYLE: Any = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.family": ["sans-serif", *sorted(set(FALLBACK_FONTS).intersection(get_font_names()))],
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 9,
    "pdf.fonttype": 42,  # many journals refuse the default, Type 3
    "svg.fonttype": "none",  # the browser then finds a font for any script
    "svg.hashsalt": "actionvec",
    "text.parse_math": False,  # a class may be named with dollar signs
}
UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}

# The style is global, and two jobs may draw at once.
_turn = threading.RLock()


@contextmanager
def styled() -> Iterator[None]:
    with _turn, mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


@dataclass(frozen=True)
class Drawing:
    figure: Figure
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    @styled()
    def titled(self, title: str) -> "Drawing":
        # Matplotlib's own wrapping would read dollar signs as mathematics.
        self.figure.suptitle(textwrap.fill(title, int(10 * self.figure.get_figwidth())), size=11)
        return self

    @styled()
    def render(self, format: str) -> bytes:
        """As svg or pdf, or its numbers as csv."""
        if format == "csv":
            rows = ([None if pd.isna(cell) else cell for cell in row] for row in self.rows)
            return "".join(write_csv(self.header, rows)).encode()
        buffer = io.BytesIO()
        self.figure.savefig(buffer, format=format, dpi=200, metadata=UNDATED[format])
        self.figure.set_layout_engine("none")  # the next format keeps this layout, in half the time
        return buffer.getvalue()


def canvas(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.add_subplot()


def ticks(names: Iterable[str]) -> tuple[range, list[str]]:
    """The places and labels of names along an axis; none, if they could not be read."""
    short = [name if len(name) <= MAX_LETTERS else f"{name[: MAX_LETTERS - 1]}…" for name in names]
    shown = short if len(short) <= MAX_LABELS else []
    return range(len(shown)), shown
