"""`srbench.write_report`: one HTML file that needs no network and no other file."""

import base64
import io
import json
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure
from PIL import Image

from srbench.errors import look_up
from srbench.files import atomic, safe_name, user_path
from srbench.hookspecs import Pixels
from srbench.metrics.protocols import PROTOCOLS
from srbench.report.board_tables import board_tables
from srbench.report.figures import as_svg, styled
from srbench.report.gallery import FULL_ERROR, Gallery, crop_grid, error_colours, gather
from srbench.report.plots import Plot, Plotter
from srbench.report.tables import printable
from srbench.report.view import View
from srbench.results.boards import Board, merge
from srbench.results.entries import AnyRun, open_runs
from srbench.results.folder import Results, require_outside
from srbench.results.visuals import read_visuals

log = logging.getLogger(__name__)

PRINT_DPI = 340
SCENES_IN_A_GRID = 3


@dataclass(frozen=True)
class Section:
    """One data set of one board."""

    name: str
    board: Board
    images: int
    gallery: Gallery
    plots: list[Plot]


def write_report(
    runs: AnyRun | Iterable[AnyRun],
    output: str | Path = "report.html",
    *,
    figures: str | Path | None = None,
    figure_format: str = "pdf",
    title: str = "Super-resolution benchmark",
    reported: bool = False,
    against: str | None = None,
) -> Path:
    """The arguments are those of `srbench report`. Returns the page's path."""
    look_up("figure format", figure_format, {"pdf": None, "png": None})
    opened, path, view = open_runs(runs), user_path(output), View(reported=reported, against=against)
    require_outside(path, [run.folder for run in opened.values()])
    boards = merge(opened)
    view.check(boards)
    with styled():
        sections = list(_sections(boards, opened, view))
        page = (
            _environment()
            .get_template("page.html")
            .render(
                title=title,
                runs=opened,
                boards=boards,
                tables=[table for board in boards for table in board_tables(board, view)],
                sections=sections,
            )
        )
        if figures is not None:
            _save(dict(_figures(sections, boards)), user_path(figures), figure_format)
    with atomic(path) as draft:
        draft.write_text(page, "utf-8")
    return path


def _sections(boards: list[Board], runs: dict[str, Results], view: View) -> Iterator[Section]:
    kept = {name: read_visuals(run.folder, run.manifest) for name, run in runs.items()}
    for board in boards:
        lines = view.lines(board)
        counts = {block.row["fingerprint"]: block.row["images"] for block in board.blocks}
        for fingerprint, name in board.datasets.items():
            gallery = gather(lines, fingerprint, kept)
            plots = list(Plotter(board, fingerprint, lines, gallery, view.against).plots())
            yield Section(name, board, counts[fingerprint], gallery, plots)


def _figures(sections: list[Section], boards: list[Board]) -> Iterator[tuple[str, Figure]]:
    for section in sections:
        prefix = f"table{boards.index(section.board) + 1}-" * (len(boards) > 1) + section.name
        figures = {plot.name: (plot.figure, plot.footer) for plot in section.plots}
        if scenes := section.gallery.scenes[:SCENES_IN_A_GRID]:
            figures["crops"] = crop_grid(scenes), "; each crop's own PSNR"
        for name, (figure, footer) in figures.items():
            # On its own, a figure must still say what it shows.
            context = printable(f"{section.name}, {section.board.title}{footer}")
            # A legend keeps to the saved picture's lower edge, where it would cover the text.
            height, side = (1, "bottom") if figure.legends else (0, "top")
            figure.text(0.5, height, context, ha="center", va=side, fontsize=6)
            yield f"{prefix}-{name}", figure


def _save(figures: dict[str, Figure], folder: Path, kind: str) -> None:
    for name, figure in figures.items():
        with atomic(folder / safe_name(f"{name}.{kind}")) as draft:
            figure.savefig(draft, format=kind, dpi=PRINT_DPI, bbox_inches="tight", pad_inches=0.03)
    log.info("Saved %d figures in %s", len(figures), folder)


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("srbench.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "png": _png,
        # As an image, a plot's ids cannot clash with another's, and nothing in it can run.
        "svg": lambda figure: _address("svg+xml", as_svg(figure)),
        "pretty": lambda content: json.dumps(content, indent=2, ensure_ascii=False),
    }
    environment.globals |= {
        "protocols": PROTOCOLS,
        "full_error": FULL_ERROR,
        "error_scale": error_colours()[None],
    }
    return environment


def _png(image: Pixels | Image.Image) -> str:
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(file := io.BytesIO(), "PNG")
    return _address("png", file.getvalue())


def _address(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
