"""Builds the `Model` that a run scores, and the untrained `Trainee` that `srbench train` trains."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from srbench import Adversary, InputError, Model, Setup, Trainee
from srbench.toolkit import trained_model
from srbench_common import (
    FOLDING_DESCRIPTION,
    Discriminator,
    FoldedGenerator,
    fold_for_inference,
    refuse_weights_option,
    shipped_weights,
    with_file_in_origin,
)
from srbench_dscsrgan.frequency import frequency_loss
from srbench_dscsrgan.generator import SeparableGenerator
from srbench_dscsrgan.options import Options

SHIPPED = Path(__file__).with_name("weights")


def load_model(options: Options, setup: Setup) -> Model:
    defaults = Options()
    if (options.spectrum, options.discriminator_bn) != (defaults.spectrum, defaults.discriminator_bn):
        raise InputError(
            "dscsrgan: spectrum and discriminator_bn apply only to `srbench train`. Leave them out here."
        )
    generator = SeparableGenerator(setup.scale, options.kernel, options.activation)
    changed = {
        key: value for key, value in options.architecture.items() if value != defaults.architecture[key]
    }
    path = options.weights or shipped_weights(SHIPPED, "dscsrgan", setup.scale, changed)
    model = trained_model(
        path, generator, method="dscsrgan", scale=setup.scale, architecture=options.architecture
    )
    if options.weights:
        model = with_file_in_origin(model, path)
    if options.fold:
        model = replace(
            model, rewrite=fold_for_inference(generator), card={**model.card, "rewrite": FOLDING_DESCRIPTION}
        )
    return replace(model, self_contained=True)


def build_trainee(options: Options, setup: Setup) -> Trainee:
    refuse_weights_option("dscsrgan", options.weights)
    generator = SeparableGenerator(setup.scale, options.kernel, options.activation)
    extra_losses = {}
    if options.spectrum != "none":
        extra_losses[f"frequency {options.spectrum}"] = partial(frequency_loss, spectrum=options.spectrum)
    return Trainee(
        network=generator,
        architecture=options.architecture,
        rewrite=FoldedGenerator(generator) if options.fold else None,
        adversary=Adversary(
            discriminator=Discriminator(batch_norm=options.discriminator_bn),
            extra_losses=extra_losses,
        ),
    )
