"""What decides a method's outputs or a metric's scores, besides the image."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from torch import nn

from srbench.cache.code import code_behind, digest
from srbench.cache.reads import Reads
from srbench.cache.tensors import state_hash, tensors_hash
from srbench.files import sha256


@dataclass(frozen=True)
class Identity:
    code: str
    weights: str
    """And all else that was read. A worker must agree with the run on this and on `code`."""
    libraries: str
    doubt: str | None
    """Why it may miss a change. Nothing is then reused."""
    stale: bool


def identify(
    plugins: Sequence[str | None],
    reads: Sequence[Reads],
    networks: Iterable[nn.Module] = (),
    named_files: Iterable[Path] = (),
) -> Identity:
    """`plugins` are the modules that offer its parts, with None for an object in memory."""
    networks = list(networks)
    code = code_behind(
        filter(None, plugins),
        {type(module).__module__ for network in networks for module in network.modules()},
    )
    read = [path for each in reads for path in each.files if path not in code.files]
    loose = [path for path in read if path.suffix == ".py"]
    doubts = [] if all(plugins) else ["it exists only in this process"]
    doubts += [f"it runs {path.name}, and what that imports cannot be known" for path in loose]
    named = [file for path in named_files for file in ([path] if path.is_file() else sorted(path.rglob("*")))]
    return Identity(
        code=digest([code.sources, sorted(map(sha256, loose))]),
        weights=digest(
            [
                *map(state_hash, networks),
                *(tensors_hash(tensors) for each in reads for tensors in each.tensors),
                *(sha256(file) for file in named if file.is_file()),
                *sorted(sha256(path) for path in read if path not in loose),
            ]
        ),
        libraries=code.libraries,
        doubt=next(iter(doubts), code.doubt),
        stale=code.stale,
    )
