"""`srbench.check_method`: checks the method contract, for plugin authors' own tests."""

import skimage.data
import torch

from srbench.api.score import score
from srbench.devices import choose_device, isolated, place
from srbench.engine.kinds import load_method
from srbench.engine.kinds.base import ImageJob
from srbench.engine.request import AnyMethod, Settings, resolve_methods
from srbench.hookspecs import Pixels
from srbench.images.output_checks import BadOutputError
from srbench.images.resize import make_lr
from srbench.images.tensors import to_tensor

SMALLEST_SIDE = 23
# The PSNR between the input and the output's own downscale. Swapped channels or a shifted image fall short.
LEAST_CONSISTENCY_DB = 25
# The PSNR between two outputs for one seed on a GPU, which adds numbers up in no fixed order.
LEAST_REPEAT_DB = 45
REWRITE_TOLERANCE = 1e-4


def check_method(method: AnyMethod, *, scale: int = 4, device: str = "cpu") -> None:
    """Loads a method, runs it on a small photo, and checks that it keeps the method contract.

    Args:
        method: A spec, an `srbench.Method`, or anything else that `srbench.run` takes as a method.
        scale: The upscaling factor.
        device: Where it runs.

    Raises:
        AssertionError: With the first rule that the method breaks.

    Example:
        >>> import srbench
        >>> srbench.check_method("bicubic", scale=3)
    """
    (spec,) = resolve_methods([method], scale)
    where = choose_device(device)
    loaded = load_method(spec, Settings(scale=scale), where)
    model = loaded.model

    def require(holds: object, rule: str) -> None:
        if not holds:
            raise AssertionError(f"{spec.name}: {rule}.")

    require(loaded.computes_outputs, "it runs no network, so there is nothing to check")
    require(spec.method.summary and model.origin, "the summary and the origin must say something")
    place(model.network, where).eval()
    lr = _odd_sized_photo(max(SMALLEST_SIDE, loaded.smallest_input))
    try:
        first, second = (loaded.produce(ImageJob(lr, seed=0)).pixels for _ in range(2))
    except BadOutputError as error:
        raise AssertionError(f"{spec.name}: {error}.") from error
    require(_psnr(make_lr(first, scale), lr) > LEAST_CONSISTENCY_DB, "the output must show the input")
    repeats = _psnr(first, second) > LEAST_REPEAT_DB if where.type == "cuda" else (first == second).all()
    require(repeats, "one seed must give one output")
    with isolated(where, seed=0), torch.inference_mode():
        image = to_tensor(lr, where)
        output = model.network(image)
        require(image.equal(to_tensor(lr, where)), "the network must leave its input as it is")
        if model.rewrite is not None:
            agrees = torch.allclose(model.rewrite(image), output, atol=REWRITE_TOLERANCE)
            require(agrees, "the rewrite must give the network's output")


def _odd_sized_photo(least_side: int) -> Pixels:
    """Its sides are odd and unequal, which shows a method that assumes otherwise."""
    height = least_side if least_side % 2 else least_side + 1
    width = height + 6
    return make_lr(skimage.data.astronaut()[: 4 * height, : 4 * width], 4)


def _psnr(a: Pixels, b: Pixels) -> float:
    return score(a, b, scale=1, protocol="rgb", metrics="psnr")["psnr"]
