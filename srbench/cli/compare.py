"""`srbench compare`."""

from typing import Any

import click

from srbench.cli.group import ExitStatus
from srbench.cli.output import chosen_format, output_option, print_text, write_output


def _parse_tolerances(
    context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]
) -> dict[str, float] | None:
    """Reads text such as `psnr=0.05,ssim=0.001`. A number without a name is for PSNR."""
    tolerances = {}
    for text in texts:
        for part in text.split(","):
            metric, _, number = part.rpartition("=")
            tolerances[metric.strip() or "psnr"] = click.FLOAT(number, parameter, context)
    return tolerances or None


@click.command("compare")
@click.argument("base")
@click.argument("new")
@click.option("--format", "given_format", type=click.Choice(["table", "md", "json", "junit"]))
@output_option
@click.option(
    "--tolerance",
    multiple=True,
    callback=_parse_tolerances,
    metavar="METRIC=X",
    help="How far a mean may worsen. A bare number is for PSNR.  [default: psnr=0.02, ssim=0.0005]",
)
@click.option(
    "--image-tolerance",
    multiple=True,
    callback=_parse_tolerances,
    metavar="METRIC=X",
    help="How far any one image may worsen.  [default: 5 times the tolerance]",
)
@click.option(
    "--slowdown", type=float, metavar="X", help="How many times as long a pass may take.  [default: 1.5]"
)
@click.option(
    "--param-growth", type=float, metavar="X", help="The share by which parameters may grow.  [default: 0]"
)
@click.option("--speed/--no-speed", default=None, help="Whether speed is checked.  [default: speed]")
def compare_command(base: str, new: str, given_format: str | None, output: str | None, **flags: Any) -> None:
    """Fail if the run NEW is worse than the run BASE.

    Thresholds also come from [tool.srbench] in the nearest pyproject.toml.
    """
    from srbench.api.compare import compare
    from srbench.api.verdict import verdict

    thresholds = {name: value for name, value in flags.items() if value is not None}
    comparison = compare(base, new, **thresholds)
    printed_format = chosen_format(given_format, output)
    if output:
        write_output(verdict(comparison, printed_format), output, [base, new])
        printed_format = "table"
    print_text(verdict(comparison, printed_format, for_terminal=True))
    if not comparison.passed:
        raise click.exceptions.Exit(ExitStatus.FAILED)
