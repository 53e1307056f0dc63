"""`srbench.write_report`."""

from collections.abc import Iterable
from pathlib import Path

from srbench.errors import unknown_name_error
from srbench.files import atomic, user_path
from srbench.report.figures.save import save_figures
from srbench.report.figures.sections import dataset_sections
from srbench.report.figures.style import styled
from srbench.report.page.render import render_page
from srbench.report.tables.leaderboard import leaderboard_tables
from srbench.report.tables.options import LeaderboardOptions
from srbench.results.folder import AnyRun, open_runs, refuse_overwriting_runs
from srbench.results.leaderboards import merge

FIGURE_FORMATS = ("pdf", "png")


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
    """Writes one HTML page with the leaderboard, plots and crops. It needs no network and no other file.

    Args:
        runs: One run or several. Each is a run folder, or what `srbench.run` or `srbench.load` returned.
        output: The page's path.
        figures: A folder in which to save each plot and crop grid as well, for a paper.
        figure_format: `pdf` or `png`, for the files in `figures`.
        title: The page's heading.
        reported: Also show the figures that each method's paper reports.
        against: Also show each method's paired difference from the method with this name.

    Returns:
        The page's path.

    Example:
        >>> import srbench
        >>> results = srbench.run("nearest,bicubic", "sample", speed=False)
        >>> srbench.write_report(results, "report.html", title="Two baselines").name
        'report.html'
    """
    if figure_format not in FIGURE_FORMATS:
        raise unknown_name_error("figure format", figure_format, FIGURE_FORMATS)
    runs_by_name = open_runs(runs)
    path = user_path(output)
    refuse_overwriting_runs(path, [run.folder for run in runs_by_name.values()])
    leaderboards = merge(runs_by_name)
    options = LeaderboardOptions(reported=reported, against=against)
    options.validate(leaderboards)
    with styled():
        sections = dataset_sections(leaderboards, runs_by_name, options)
        page = render_page(title, runs_by_name, leaderboard_tables(leaderboards, options), sections)
        if figures is not None:
            save_figures(sections, user_path(figures), figure_format)
    with atomic(path) as draft:
        draft.write_text(page, "utf-8")
    return path
