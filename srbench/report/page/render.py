"""Fills the templates, to make one HTML file that needs no network and no other file."""

import base64
import io
import json
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure
from PIL import Image

from srbench.hookspecs import Pixels
from srbench.metrics.protocols import PROTOCOLS
from srbench.report.figures.gallery import BRIGHTEST_ERROR, error_colours
from srbench.report.figures.sections import DatasetSection
from srbench.report.tables.layout import Table
from srbench.results.folder import Results


def render_page(
    title: str, runs: Mapping[str, Results], tables: list[Table], sections: list[DatasetSection]
) -> str:
    template = _environment().get_template("page.html")
    return template.render(
        title=title,
        method_count=len({row.name for section in sections for row in section.leaderboard.rows}),
        last_finished=max(run.record.finished or "" for run in runs.values()),
        runs=runs,
        tables=tables,
        sections=sections,
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("srbench.report.page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"png": _png_url, "svg": _svg_url, "indented_json": _indented_json}
    environment.globals |= {
        "protocols": PROTOCOLS,
        "brightest_error": BRIGHTEST_ERROR,
        "error_colour_bar": error_colours()[None],
    }
    return environment


def _png_url(image: "Pixels | Image.Image") -> str:
    if not isinstance(image, Image.Image):
        image = Image.fromarray(image)
    file = io.BytesIO()
    image.save(file, "PNG")
    return _data_url("image/png", file.getvalue())


def _svg_url(figure: Figure) -> str:
    """A plot is embedded as an image, so that its ids cannot clash with another's and nothing in it runs."""
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    # Few readers have matplotlib's font, and Verdana's letters are about as wide.
    return _data_url("image/svg+xml", file.getvalue().replace(b"'DejaVu Sans'", b"'DejaVu Sans', Verdana"))


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _indented_json(content: object) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False)
