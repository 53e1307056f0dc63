"""Leaderboards as tables for people, and as flat rows for programs."""

from dataclasses import asdict

from srbench.report.tables.differences import difference_from, difference_table
from srbench.report.tables.layout import Table
from srbench.report.tables.options import LeaderboardOptions
from srbench.report.tables.ranking import sorted_rows
from srbench.report.tables.reported import REPORTED_METRICS, reported_scores
from srbench.report.tables.scores import score_table
from srbench.results.leaderboards import Leaderboard, LeaderboardRow
from srbench.results.measurements import Measurement
from srbench.results.statistics import seed_spread
from srbench.results.tables import Row, summary_line

# Whatever columns are chosen, a flat row still says what it is and what it may be ranked with.
ALWAYS_EXPORTED = {
    *("method", "dataset", "scale", "protocol", "degradation", "seeds", "status"),
    *("fit_device", "device", "precision", "tile", "origin", "fingerprint"),
}


def leaderboard_tables(leaderboards: list[Leaderboard], options: LeaderboardOptions) -> list[Table]:
    """Each leaderboard's scores, followed by its differences if it has any."""
    tables = []
    for leaderboard in leaderboards:
        tables.append(score_table(leaderboard, options))
        if options.against and (differences := difference_table(leaderboard, options)).rows:
            tables.append(differences)
    return tables


def flat_rows(leaderboards: list[Leaderboard], options: LeaderboardOptions) -> list[Row]:
    """Every row of every summary.csv, all with the same columns. They keep their order unless sorted."""
    run_names = {each.run_name for leaderboard in leaderboards for each in leaderboard.representatives}
    lines = []
    for number, leaderboard in enumerate(leaderboards, start=1):
        for row in sorted_rows(leaderboard, options) if options.sort else leaderboard.rows:
            for measurement in row.measurements:
                line = _chosen_columns(measurement, options)
                if len(run_names) > 1:
                    line["run"] = measurement.run_name
                if len(leaderboards) > 1:
                    line["table"] = number
                lines.append(line | _derived_columns(leaderboard, row, measurement, options))
    empty_line = dict.fromkeys(column for line in lines for column in line)
    return [empty_line | line for line in lines]


def _chosen_columns(measurement: Measurement, options: LeaderboardOptions) -> Row:
    line = summary_line(measurement.summary, measurement.run.record.metrics)
    if not options.columns:
        return line
    chosen = ALWAYS_EXPORTED.union(options.columns)
    return {column: value for column, value in line.items() if column in chosen}


def _derived_columns(
    leaderboard: Leaderboard, row: LeaderboardRow, measurement: Measurement, options: LeaderboardOptions
) -> Row:
    """What summary.csv does not have: spreads over seeds, paired differences and reported figures."""
    columns: Row = {}
    for metric in options.metrics(leaderboard):
        if metric in measurement.image_scores and measurement.summary.seeds > 1:
            columns[f"{metric}_seed_sd"] = seed_spread(measurement.image_scores[metric])
        if difference := difference_from(options.against, leaderboard, row, measurement.fingerprint, metric):
            columns |= {f"{metric}_difference_{key}": value for key, value in asdict(difference).items()}
    if options.reported:
        published = reported_scores(measurement)
        for field in (*REPORTED_METRICS, "source"):
            columns[f"reported_{field}"] = getattr(published, field) if published else None
    return columns
