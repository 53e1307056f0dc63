"""`srbench.compare`."""

from typing import Any

from srbench.gate.compare import Comparison, compare_runs
from srbench.gate.thresholds import read_thresholds
from srbench.results.folder import AnyRun, open_run


def compare(base: AnyRun, new: AnyRun, **thresholds: Any) -> Comparison:
    """Checks whether a new run is worse than a baseline, in its scores, parameters or speed.

    Args:
        base: The baseline: a run folder, or what `srbench.run` or `srbench.load` returned.
        new: The run to judge. Its methods are matched with the baseline's by name.
        **thresholds: These override `[tool.srbench]` in the nearest pyproject.toml. `tolerance` is how far
            a mean may worsen, and `image_tolerance` how far one image may; each is a dictionary by metric,
            or one number for PSNR. `slowdown` is how many times as long a pass may take, `param_growth`
            the share by which parameters may grow, and `speed=False` skips the speed check.

    Returns:
        The comparison, with `passed`, `checks`, `failures` and `changes`. A regression raises nothing.

    Raises:
        InputError: The runs are not comparable, or a threshold is invalid.

    Example:
        >>> import srbench
        >>> base = srbench.run("bicubic:label=ours", "sample", speed=False)
        >>> new = srbench.run("nearest:label=ours", "sample", speed=False)
        >>> comparison = srbench.compare(base, new, tolerance={"psnr": 0.05})
        >>> comparison.passed, comparison.failures[0].name
        (False, 'psnr')
    """
    limits = read_thresholds(thresholds)
    return compare_runs(open_run(base), open_run(new), limits)
