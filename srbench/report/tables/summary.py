"""What `srbench run` prints: the run's own leaderboard, with more detail on how it was measured."""

from dataclasses import replace

from srbench.report.tables.formatting import three_digits
from srbench.report.tables.layout import Table
from srbench.report.tables.options import LeaderboardOptions
from srbench.report.tables.scores import score_table
from srbench.results.folder import Results
from srbench.results.leaderboards import Leaderboard, merge
from srbench.results.measurements import describe_precision
from srbench.results.records import RunSettings


def summary_tables(run: Results) -> list[Table]:
    """One table, or several if the run's data sets are not comparable with each other."""
    settings = run.record.settings
    options = LeaderboardOptions(columns=[*settings.metrics, "params", "images_per_s"])
    tables = []
    for leaderboard in merge({run.folder.name: run}):
        table = score_table(leaderboard, options, exact_sizes=True)
        title = ", ".join([table.title, *_unusual_settings(settings)])
        notes = [*_dataset_notes(leaderboard), *table.notes, *_fit_notes(leaderboard)]
        tables.append(replace(table, title=title, notes=notes))
    return tables


def _unusual_settings(settings: RunSettings) -> list[str]:
    phrases = []
    if (precision := describe_precision(settings)) != "fp32":
        phrases.append(precision)
    if settings.tile:
        phrases.append(f"tiles of {settings.tile} px")
    if len(settings.seeds) > 1:
        phrases.append(f"mean of {len(settings.seeds)} seeds")
    return phrases


def _dataset_notes(leaderboard: Leaderboard) -> list[str]:
    notes = []
    for measurement in leaderboard.representatives:
        name, dataset = measurement.summary.dataset, measurement.dataset
        if name != (name_in_table := leaderboard.datasets[measurement.fingerprint]):
            notes.append(f"{name} has the same images as {name_in_table}, and shares its columns.")
        if dataset.standard and name != dataset.standard.lower():
            notes.append(f"{name} has the HR images of the standard {dataset.standard}.")
        if dataset.lr == "supplied":
            degradation = measurement.summary.degradation
            notes.append(f"{name} was scored with its own LR files, as degradation {degradation}.")
    return notes


def _fit_notes(leaderboard: Leaderboard) -> list[str]:
    """The table has one speed for a method, where that of a fit depends on the data set and its device."""
    notes = []
    for row in leaderboard.rows:
        fitted = [each.summary for each in row.measurements if each.summary.fit_device]
        speeds = [
            f"{three_digits(each.images_per_s)} on {each.dataset}" for each in fitted if each.images_per_s
        ]
        if len(speeds) > 1:
            notes.append(f"Images/s of {row.name} by data set: {', '.join(speeds)}.")
        for each in fitted:
            if each.fit_device != each.device:
                notes.append(f"Some fits were timed on {each.fit_device}, and the rest ran on {each.device}.")
    return list(dict.fromkeys(notes))
