"""`srbench.load`."""

from pathlib import Path

from srbench.results.folder import Results, open_run


def load(folder: str | Path) -> Results:
    """Opens a run folder, without importing torch.

    Args:
        folder: A folder that `srbench run` or `srbench.run` wrote.

    Returns:
        The run, as `srbench.run` returns it. Its tables are pandas DataFrames.

    Raises:
        InputError: The folder is not a run, or is unfinished, damaged or from a newer srbench.

    Example:
        >>> import srbench
        >>> folder = srbench.run("bicubic", "sample", speed=False).folder
        >>> srbench.load(folder).summary["method"].tolist()
        ['bicubic']
    """
    return open_run(folder)
