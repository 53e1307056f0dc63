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


class Vgg(nn.Module):
    """VGG's convolutional part, in torchvision's layout. Layers are named as in `relu3_2` and `pool1`."""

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
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1), persistent=False)
        self.register_buffer("deviation", torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1), persistent=False)

    def walk(self, images: Tensor, taps: Collection[str]) -> Iterator[tuple[str, Tensor]]:
        """Yields the tapped layers' outputs, shallowest first, and goes no deeper than the last."""
        x = (images - self.mean) / self.deviation
        for name, layer in zip(
            self.names[: max(map(self.names.index, taps)) + 1], self.features, strict=False
        ):
            x = layer(x)
            if name in taps:
                yield name, x

    def forward(self, images: Tensor, taps: Collection[str]) -> dict[str, Tensor]:
        return dict(self.walk(images, taps))

    def sha256(self) -> str:
        return tensors_hash(self.state_dict())


def load_vgg(depth: int, device: torch.device, path: Path | None = None) -> Vgg:
    """A frozen VGG with ImageNet weights from Hugging Face, or from a file with torchvision's keys."""
    path = path or _fetch(depth)
    vgg = Vgg(depth)
    load_strictly(vgg, read_tensors(path, prefix="features."), f"{path} does not hold VGG{depth}")
    place(vgg.requires_grad_(False).eval(), device)
    return vgg


def _fetch(depth: int) -> Path:
    repository = f"timm/vgg{depth}.tv_in1k"
    if isinstance(cached := try_to_load_from_cache(repository, HUB_FILE), str):
        return Path(cached)
    log.info("Downloading VGG%d from huggingface.co/%s (about 550 MB, once).", depth, repository)
    try:
        return Path(hf_hub_download(repository, HUB_FILE))
    except Exception as error:  # the hub passes on its HTTP library's errors as they come
        raise InputError(
            f"VGG{depth} could not be downloaded from huggingface.co/{repository} ({type(error).__name__}). "
            f"Check the connection, or run `hf download {repository} {HUB_FILE}` elsewhere and copy "
            "the Hugging Face cache here."
        ) from error
