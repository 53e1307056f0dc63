"""`srbench.check_method`: the contract that every method keeps, for plugin authors' own tests."""

import skimage.data
import torch

from srbench.api.score import score
from srbench.devices import choose_device, isolated, place
from srbench.engine.checks import BadOutputError
from srbench.engine.job import load_upscaler
from srbench.engine.request import AnyMethod, Settings, resolve_methods
from srbench.hookspecs import Pixels
from srbench.images.resize import make_lr
from srbench.images.tensors import to_tensor
from srbench.registry import installed

LEAST_SIDE = 23
# Between the input and the output's own downscale. Swapped channels or a shift of a pixel fall short.
LEAST_CONSISTENCY_DB = 25
# For a GPU, whose sums come in no fixed order.
LEAST_REPEAT_DB = 45
TOLERANCE = 1e-4


def check_method(method: AnyMethod, *, scale: int = 4, device: str = "cpu") -> None:
    """Loads the method and runs it on a small photo. Raises AssertionError with the first rule it breaks."""
    (spec,) = resolve_methods([method], scale, installed())
    where = choose_device(device)
    upscaler = load_upscaler(spec, Settings(scale=scale), where)
    model = upscaler.model
    place(model.network, where).eval()
    side = max(LEAST_SIDE, model.zero_shot.min_size if model.zero_shot else 0) | 1  # odd, and not square
    lr = make_lr(skimage.data.astronaut()[: 4 * side, : 4 * side + 24], 4)

    def require(holds: object, rule: str) -> None:
        if not holds:
            raise AssertionError(f"{spec.name}: {rule}.")

    require(spec.method.summary and model.origin, "the summary and the origin must say something")
    try:
        first, second = (upscaler(lr, seed=0).pixels for _ in range(2))
    except BadOutputError as error:
        raise AssertionError(f"{spec.name}: {error}.") from error
    require(_psnr(make_lr(first, scale), lr) > LEAST_CONSISTENCY_DB, "the output must show the input")
    repeats = _psnr(first, second) > LEAST_REPEAT_DB if where.type == "cuda" else (first == second).all()
    require(repeats, "one seed must give one output")
    with isolated(where, seed=0), torch.inference_mode():
        image = to_tensor(lr, where)
        plain = model.network(image)
        require(image.equal(to_tensor(lr, where)), "the network must leave its input as it is")
        if model.rewrite is not None:
            same = torch.allclose(model.rewrite(image), plain, atol=TOLERANCE)
            require(same, "the rewrite must give the network's output")


def _psnr(a: Pixels, b: Pixels) -> float:
    return score(a, b, scale=1, protocol="rgb", metrics="psnr")["psnr"]
