"""Tables and plots, written as Markdown for the terminal and as a page."""

import base64
import io
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tabulate import tabulate

from speakrate.reports.pages import TEMPLATES

Series = Mapping[str, tuple[Any, Any]]

_MAX_PANEL_COLUMNS = 4
_PANEL_WIDTH_INCHES = {"scatter": 3, "line": 4.5, "labelled": 10}
_PANEL_HEIGHT_INCHES = 3.1


@dataclass(frozen=True)
class Section:
    title: str
    notes: Sequence[str] = ()
    rows: Sequence[Mapping[str, str]] = field(default_factory=list)
    figure: str | None = None
    """An image, as a data URL. Only the page shows it."""

    @property
    def columns(self) -> list[str]:
        keys = dict.fromkeys(key for row in self.rows for key in row)
        return [key for key in keys if any(row.get(key) for row in self.rows)]


def save_document(directory: Path, title: str, sections: Sequence[Section]) -> None:
    """Write `results.md` and `results.html`."""
    page = TEMPLATES.get_template("document.html").render(
        title=f"speakrate: {title}", sections=sections
    )
    (directory / "results.html").write_text(page, encoding="utf-8")
    (directory / "results.md").write_text(render_markdown(title, sections), encoding="utf-8")


def render_markdown(title: str, sections: Sequence[Section]) -> str:
    blocks = [f"# {title}"]
    for section in sections:
        if section.rows or not section.figure:
            if section.title:
                blocks.append(f"## {_escape_markdown(section.title)}")
            blocks += map(_escape_markdown, section.notes)
        if section.columns:
            blocks.append(_format_table(section))
    return "\n\n".join(blocks) + "\n"


def plot_panels(
    panels: Mapping[str, Series],
    x_label: str,
    y_label: str,
    *,
    scatter: bool = False,
    names: Sequence[str] = (),
) -> str:
    """Panels side by side, each with named series of x and y values; `names` label points."""
    from matplotlib.figure import Figure  # Slow to load, and many documents have no plot.

    column_count = min(len(panels), _MAX_PANEL_COLUMNS)
    row_count = math.ceil(len(panels) / column_count)
    width = _PANEL_WIDTH_INCHES["scatter" if scatter else "labelled" if names else "line"]
    figure = Figure(
        figsize=(width * column_count, _PANEL_HEIGHT_INCHES * row_count), layout="constrained"
    )
    for index, (title, series) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(row_count, column_count, index)
        for name, (x, y) in series.items():
            axes.plot(x, y, "." if scatter else ".-", label=name, alpha=0.6 if scatter else 1)
            for text, *point in zip(names, x, y, strict=False):
                axes.annotate(text, (point[0], point[1]), fontsize="small", parse_math=False)
        if scatter:
            limit = max(axes.get_xlim()[1], axes.get_ylim()[1])
            axes.plot([0, limit], [0, limit], color="grey", linewidth=0.8)
        else:
            axes.legend(frameon=False, fontsize="small")
        axes.set(title=title, xlabel=x_label, ylabel=y_label)
        axes.spines[["top", "right"]].set_visible(False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=100)
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()


def _format_table(section: Section) -> str:
    columns = section.columns
    return tabulate(
        [[_escape_markdown(row.get(column, "")) for column in columns] for row in section.rows],
        headers=list(map(_escape_markdown, columns)),
        tablefmt="pipe",
        colalign=["left", *["right"] * (len(columns) - 1)],
        disable_numparse=True,
    )


def _escape_markdown(text: str) -> str:
    return re.sub(r"([|<*])", r"\\\1", text).replace("\n", " ")
