"""`srbench compare`."""

from typing import Any

import click

from srbench.cli.output import chosen_format, output_option, write_output
from srbench.cli.shell import ExitStatus


def _by_metric(
    context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]
) -> dict[str, float] | None:
    parts = (part.rpartition("=") for text in texts for part in text.split(","))
    return {
        name.strip() or "psnr": click.FLOAT(value, parameter, context) for name, _, value in parts
    } or None


@click.command("compare")
@click.argument("base")
@click.argument("new")
@click.option("--format", "given_format", type=click.Choice(["table", "md", "json", "junit"]))
@output_option
@click.option(
    "--tolerance",
    multiple=True,
    callback=_by_metric,
    metavar="METRIC=X",
    help="How far a mean may worsen; a bare number is PSNR's.  [default: psnr=0.02, ssim=0.0005]",
)
@click.option(
    "--image-tolerance",
    multiple=True,
    callback=_by_metric,
    metavar="METRIC=X",
    help="The same for any one image.  [default: 5 times the tolerance]",
)
@click.option(
    "--slowdown", type=float, metavar="X", help="How many times as long a pass may take.  [default: 1.5]"
)
@click.option(
    "--param-growth", type=float, metavar="X", help="The share by which parameters may grow.  [default: 0]"
)
@click.option("--speed/--no-speed", default=None, help="Whether speed is checked.  [default: speed]")
def compare_command(base: str, new: str, given_format: str | None, output: str | None, **given: Any) -> None:
    """Fail if the run NEW is worse than the run BASE.

    Thresholds also come from [tool.srbench] in the nearest pyproject.toml.
    """
    from srbench.gate.compare import compare
    from srbench.report.verdict import verdict

    comparison = compare(base, new, **{name: value for name, value in given.items() if value is not None})
    chosen = chosen_format(given_format, output)
    if output:
        write_output(verdict(comparison, chosen), output, [base, new])
    click.echo(verdict(comparison, "table" if output else chosen, for_terminal=True), nl=False, color=True)
    if not comparison.passed:
        raise click.exceptions.Exit(ExitStatus.FAILED)
