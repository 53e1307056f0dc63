"""The options of `dscsrgan`. docs/methods.md describes them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Activation = Literal["leakyrelu", "prelu", "tanhshrink", "softsign"]
Spectrum = Literal["energy", "amplitude", "log"]


@dataclass(frozen=True)
class Options:
    weights: Path | None = None
    kernel: Literal[3, 1] = 3
    activation: Activation = "leakyrelu"
    fold: bool = True
    # These two affect only the adversarial stage of training.
    spectrum: Literal[Spectrum, "none"] = "energy"
    discriminator_bn: bool = False

    @property
    def architecture(self) -> dict[str, Any]:
        """The options that shape the generator."""
        return {"kernel": self.kernel, "activation": self.activation}
