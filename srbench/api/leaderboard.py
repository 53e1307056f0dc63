"""`srbench.leaderboard`."""

from collections.abc import Iterable

from srbench.errors import unknown_name_error
from srbench.report.tables.export import as_csv, as_json
from srbench.report.tables.latex import LATEX_PREAMBLE, as_latex
from srbench.report.tables.leaderboard import flat_rows, leaderboard_tables
from srbench.report.tables.markdown import as_markdown
from srbench.report.tables.options import LeaderboardOptions
from srbench.report.tables.terminal import as_text
from srbench.results.folder import AnyRun, open_runs
from srbench.results.leaderboards import merge
from srbench.specs import split_names

FORMATS = ("table", "csv", "json", "md", "latex")


def leaderboard(
    runs: AnyRun | Iterable[AnyRun],
    format: str = "table",
    *,
    columns: str | Iterable[str] | None = None,
    sort: str | None = None,
    reported: bool = False,
    against: str | None = None,
    for_terminal: bool = False,
) -> str:
    """Merges runs into a ranked table. Results that are not comparable go into separate tables.

    Args:
        runs: One run or several. Each is a run folder, or what `srbench.run` or `srbench.load` returned.
        format: `table` (plain text), `csv`, `json`, `md` or `latex`.
        columns: The metrics, sizes and speeds to show, such as `"psnr,params"`. The default is the runs'
            metrics, `params`, `macs`, `images_per_s` and `training_data`. `origin` is always shown.
        sort: `method`, a column, or a metric on one data set, such as `psnr@set14`. The best row comes
            first. The default is the first metric; CSV and JSON keep the runs' order unless it is given.
        reported: Also show the figures that each method's paper reports.
        against: Also show each method's paired difference from the method with this name.
        for_terminal: Style a `table` and fit it to the terminal's width, if stdout is a terminal.

    Returns:
        The text.

    Example:
        >>> import srbench
        >>> results = srbench.run("nearest,bicubic", "sample", speed=False)
        >>> text = srbench.leaderboard(results, "md", columns="psnr,params")
        >>> text.splitlines()[2]
        '| Method | sample PSNR | Params | Origin |'
    """
    if format not in FORMATS:
        raise unknown_name_error("format", format, FORMATS)
    options = LeaderboardOptions(
        columns=split_names(columns or ()), sort=sort, reported=reported, against=against
    )
    leaderboards = merge(open_runs(runs))
    options.validate(leaderboards)
    if format == "csv":
        return as_csv(flat_rows(leaderboards, options))
    if format == "json":
        return as_json(flat_rows(leaderboards, options))
    tables = leaderboard_tables(leaderboards, options)
    if format == "md":
        return "\n".join(map(as_markdown, tables))
    if format == "latex":
        return "\n".join([LATEX_PREAMBLE, *map(as_latex, tables)])
    return as_text(tables, for_terminal=for_terminal)
