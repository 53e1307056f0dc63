"""A report has a section for each data set of each leaderboard, with its crops and plots."""

from collections.abc import Mapping
from dataclasses import dataclass

from srbench.report.figures.gallery import Gallery, gather_gallery
from srbench.report.figures.plots import DatasetPlotter, Plot
from srbench.report.tables.options import LeaderboardOptions
from srbench.report.tables.ranking import sorted_rows
from srbench.results.folder import Results
from srbench.results.leaderboards import Leaderboard
from srbench.results.visuals import read_visuals


@dataclass(frozen=True)
class DatasetSection:
    dataset: str
    image_count: int
    leaderboard: Leaderboard
    table_number: int | None
    """Which leaderboard it belongs to, counted from 1. It is None if the report has only one."""
    gallery: Gallery
    plots: list[Plot]


def dataset_sections(
    leaderboards: list[Leaderboard], runs: Mapping[str, Results], options: LeaderboardOptions
) -> list[DatasetSection]:
    visuals = {name: read_visuals(run.folder, run.manifest) for name, run in runs.items()}
    sections = []
    for number, leaderboard in enumerate(leaderboards, start=1):
        rows = sorted_rows(leaderboard, options)
        table_number = number if len(leaderboards) > 1 else None
        image_counts = {each.fingerprint: each.summary.images for each in leaderboard.representatives}
        for fingerprint, dataset in leaderboard.datasets.items():
            gallery = gather_gallery(rows, fingerprint, visuals)
            plots = list(
                DatasetPlotter(leaderboard, fingerprint, rows, gallery.spectra, options.against).plots()
            )
            sections.append(
                DatasetSection(dataset, image_counts[fingerprint], leaderboard, table_number, gallery, plots)
            )
    return sections
