"""Each method's paired difference from the method that `--against` names."""

import math

from srbench.report.tables.layout import EMPTY_CELL, Table, TableCell, TableColumn
from srbench.report.tables.options import LeaderboardOptions
from srbench.report.tables.ranking import sorted_rows
from srbench.results.leaderboards import Leaderboard, LeaderboardRow
from srbench.results.statistics import CONFIDENCE, PairedDifference, paired_difference

HEADERS = ("Mean", f"{CONFIDENCE:.0%} interval", "Won-lost")
NOTE = "Paired over images, with Student's t. An interval that includes 0 does not show a difference."


def difference_from(
    against: str | None, leaderboard: Leaderboard, row: LeaderboardRow, fingerprint: str, metric: str
) -> PairedDifference | None:
    """`row` minus the row named `against`. None unless they are two rows that both have this score."""
    reference = next((other for other in leaderboard.rows if other.name == against), None)
    if reference is None or reference is row:
        return None
    ours, theirs = row.image_scores(fingerprint, metric), reference.image_scores(fingerprint, metric)
    if ours is None or theirs is None:
        return None
    higher_is_better = leaderboard.stored_metrics[metric].higher_is_better
    return paired_difference(ours, theirs, higher_is_better=higher_is_better)


def difference_table(leaderboard: Leaderboard, options: LeaderboardOptions) -> Table:
    """The differences in the first metric shown. The table has no rows if there is nothing to compare."""
    metric = options.main_metric(leaderboard)
    decimals = leaderboard.stored_metrics[metric].decimals
    datasets = leaderboard.datasets
    columns = [TableColumn("Method", numeric=False)]
    for dataset in datasets.values():
        columns += [TableColumn(header, dataset) for header in HEADERS]
    rows = []
    for row in sorted_rows(leaderboard, options):
        cells = []
        for fingerprint in datasets:
            cells += _cells(difference_from(options.against, leaderboard, row, fingerprint, metric), decimals)
        if any(cell is not EMPTY_CELL for cell in cells):
            rows.append([TableCell(row.name), *cells])
    title = f"Difference in {metric.upper()} from {options.against}; {leaderboard.title}"
    return Table(title, columns, rows, [NOTE])


def _cells(difference: PairedDifference | None, decimals: int) -> list[TableCell]:
    if difference is None:
        return [EMPTY_CELL for _ in HEADERS]
    mean, low, high = (
        f"{value:+z.{decimals}f}" for value in (difference.mean, difference.low, difference.high)
    )
    return [
        TableCell(mean, value=difference.mean),
        EMPTY_CELL if math.isnan(difference.low) else TableCell(f"{low} to {high}", value=difference.low),
        TableCell(f"{difference.wins}-{difference.losses}", value=difference.wins - difference.losses),
    ]
