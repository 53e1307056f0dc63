"""Pretrained VGG16 and VGG19 features, for losses and metrics."""

import logging
from collections.abc import Collection, Iterator
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from torch import Tensor, nn

from srbench.cache.tensors import tensors_hash
from srbench.devices import place
from srbench.errors import InputError
from srbench.toolkit.checkpoints import load_strictly, read_tensors

log = logging.getLogger(__name__)

WIDTHS = (64, 128, 256, 512, 512)
CONVS_PER_STAGE = {16: (2, 2, 3, 3, 3), 19: (2, 2, 4, 4, 4)}
HUB_FILE = "model.safetensors"
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


class Vgg(nn.Module):
    """The convolutional part of VGG, with torchvision's layout. `load_vgg` returns one with trained weights.

    Call it with RGB images in [0, 1] and the names of the layers to read, such as `relu3_2` or `pool1`.
    It applies ImageNet's normalisation itself.

    Args:
        depth: 16 or 19.

    Returns:
        A module with random weights, whose call returns the named layers' outputs in a dict.

    Example:
        >>> import torch
        >>> from srbench.toolkit import Vgg
        >>> features = Vgg(16)(torch.rand(1, 3, 32, 32), ["pool1", "relu2_2"])
        >>> features["relu2_2"].shape
        torch.Size([1, 128, 16, 16])
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, depth: int) -> None:
        super().__init__()
        layers: dict[str, nn.Module] = {}
        channels = 3
        for stage, (width, convs) in enumerate(zip(WIDTHS, CONVS_PER_STAGE[depth], strict=True), start=1):
            for conv in range(1, convs + 1):
                layers[f"conv{stage}_{conv}"] = nn.Conv2d(channels, width, 3, padding=1)
                layers[f"relu{stage}_{conv}"] = nn.ReLU(inplace=True)
                channels = width
            layers[f"pool{stage}"] = nn.MaxPool2d(2)
        self.names = list(layers)
        self.features = nn.Sequential(*layers.values())
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN).view(3, 1, 1), persistent=False)
        self.register_buffer("deviation", torch.tensor(IMAGENET_DEVIATION).view(3, 1, 1), persistent=False)

    def walk(self, images: Tensor, taps: Collection[str]) -> Iterator[tuple[str, Tensor]]:
        """Yields the name and output of each layer in `taps`, in order. No deeper layer is computed."""
        last = max(self.names.index(name) for name in taps)
        x = (images - self.mean) / self.deviation
        for name, layer in zip(self.names[: last + 1], self.features, strict=False):
            x = layer(x)
            if name in taps:
                yield name, x

    def forward(self, images: Tensor, taps: Collection[str]) -> dict[str, Tensor]:
        return dict(self.walk(images, taps))

    def sha256(self) -> str:
        """A hash of the weights, to put on the `Model.card` of a method that uses them."""
        return tensors_hash(self.state_dict())


def load_vgg(depth: int, device: torch.device, path: Path | None = None) -> Vgg:
    """Load VGG with its ImageNet weights.

    Args:
        depth: 16 or 19.
        device: Where to put the network.
        path: A weights file with torchvision's `features.N` keys. Without one, the weights are downloaded
            from Hugging Face (about 550 MB, once).

    Returns:
        A `Vgg` in eval mode, whose weights need no gradient.

    Raises:
        InputError: If the download fails, or the file holds another network.

    Example:
        >>> import torch
        >>> from srbench.toolkit import load_vgg
        >>> vgg = load_vgg(16, torch.device("cpu"))
        >>> vgg(torch.rand(1, 3, 32, 32), ["relu3_2"])["relu3_2"].shape
        torch.Size([1, 256, 8, 8])
    """
    path = path or _download(depth)
    vgg = Vgg(depth)
    load_strictly(vgg, read_tensors(path, prefix="features."), f"{path} does not hold VGG{depth}")
    place(vgg.requires_grad_(False).eval(), device)
    return vgg


def _download(depth: int) -> Path:
    repository = f"timm/vgg{depth}.tv_in1k"
    cached = try_to_load_from_cache(repository, HUB_FILE)
    if isinstance(cached, str):
        return Path(cached)
    log.info("Downloading VGG%d from huggingface.co/%s (about 550 MB, once).", depth, repository)
    try:
        return Path(hf_hub_download(repository, HUB_FILE))
    except Exception as error:  # huggingface_hub lets its HTTP library's own exceptions through
        raise InputError(
            f"VGG{depth} could not be downloaded from huggingface.co/{repository} ({type(error).__name__}). "
            f"Check the connection, or run `hf download {repository} {HUB_FILE}` on another machine "
            "and copy its Hugging Face cache to this one."
        ) from error
