"""Hands the networks to the harness: trained for a run, fresh for the trainer."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from srbench import Adversary, InputError, Model, Setup, Trainee
from srbench.toolkit import trained_model
from srbench_dscsrgan.adversary import Discriminator, frequency_loss
from srbench_dscsrgan.generator import Folded, Generator, fold_for_inference
from srbench_dscsrgan.options import Options

SHIPPED = Path(__file__).with_name("weights")
FOLDING = "batch norm merged into the convs; the last shuffle and 9x9 conv folded into one smaller conv"


def load_model(options: Options, setup: Setup) -> Model:
    defaults = Options()
    if (options.spectrum, options.discriminator_bn) != (defaults.spectrum, defaults.discriminator_bn):
        raise InputError(
            "dscsrgan: spectrum and discriminator_bn only shape training. Leave them out of a run."
        )
    generator = Generator(setup.scale, options.kernel, options.activation)
    path = options.weights or _shipped_weights(options, setup.scale)
    model = trained_model(
        path, generator, method="dscsrgan", scale=setup.scale, architecture=options.architecture
    )
    if options.weights:
        model = replace(model, origin=f"{path.name}: {model.origin}")
    if options.fold:
        model = replace(model, rewrite=fold_for_inference(generator), card={**model.card, "rewrite": FOLDING})
    return model


def _shipped_weights(options: Options, scale: int) -> Path:
    path = SHIPPED / f"x{scale}.safetensors"
    changed = options.architecture.items() - Options().architecture.items()
    if changed or not path.exists():
        spec = ":".join(["dscsrgan", *(f"{name}={value}" for name, value in sorted(changed))])
        raise InputError(
            f"{spec} has no weights at x{scale}. "
            f"Run `srbench train {spec} --scale {scale} --data DIR --out OUT`, "
            f"then use {spec}:weights=OUT/weights.safetensors."
        )
    return path


def build_trainee(options: Options, setup: Setup) -> Trainee:
    if options.weights:
        raise InputError("dscsrgan: to train onward from existing weights, give them to --init.")
    generator = Generator(setup.scale, options.kernel, options.activation)
    spectrum = options.spectrum
    return Trainee(
        network=generator,
        architecture=options.architecture,
        rewrite=Folded(generator) if options.fold else None,
        adversary=Adversary(
            discriminator=Discriminator(batch_norm=options.discriminator_bn),
            extra_losses={}
            if spectrum == "none"
            else {f"frequency {spectrum}": partial(frequency_loss, spectrum=spectrum)},
        ),
    )
