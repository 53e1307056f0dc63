"""Saves a report's figures as files, for a paper."""

import logging
from pathlib import Path

from matplotlib.figure import Figure

from srbench.files import atomic, safe_name
from srbench.report.figures.crop_grid import crop_grid
from srbench.report.figures.sections import DatasetSection
from srbench.report.tables.formatting import printable

log = logging.getLogger(__name__)

PRINT_DPI = 340
SCENES_IN_A_GRID = 3


def save_figures(sections: list[DatasetSection], folder: Path, file_format: str) -> None:
    """This writes a footnote into each figure, so the page must be rendered before it."""
    figures = {}
    for section in sections:
        prefix = f"table{section.table_number}-{section.dataset}" if section.table_number else section.dataset
        for plot in section.plots:
            figures[f"{prefix}-{plot.name}"] = _with_footnote(plot.figure, section, plot.footnote)
        if scenes := section.gallery.scenes[:SCENES_IN_A_GRID]:
            figures[f"{prefix}-crops"] = _with_footnote(crop_grid(scenes), section, "each crop's own PSNR")
    for name, figure in figures.items():
        with atomic(folder / safe_name(f"{name}.{file_format}")) as draft:
            figure.savefig(draft, format=file_format, dpi=PRINT_DPI, bbox_inches="tight", pad_inches=0.03)
    log.info("Saved %d figures in %s", len(figures), folder)


def _with_footnote(figure: Figure, section: DatasetSection, detail: str) -> Figure:
    """Outside the page, a figure must still say what it shows."""
    text = f"{section.dataset}, {section.leaderboard.title}"
    if detail:
        text += f"; {detail}"
    if figure.legends:  # a legend sits at the lower edge, where it would cover the text
        figure.text(0.5, 1, printable(text), ha="center", va="bottom", fontsize=6)
    else:
        figure.text(0.5, 0, printable(text), ha="center", va="top", fontsize=6)
    return figure
