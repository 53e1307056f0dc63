"""Hands the networks to the harness: trained for a run, fresh for the trainer."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from srbench import Adversary, InputError, Model, Setup, Trainee
from srbench.toolkit import trained_model
from srbench_common import FOLDING, Discriminator, Folded, fold_for_inference, shipped_weights
from srbench_dscsrgan.frequency import frequency_loss
from srbench_dscsrgan.generator import SeparableGenerator
from srbench_dscsrgan.options import Options

SHIPPED = Path(__file__).with_name("weights")


def load_model(options: Options, setup: Setup) -> Model:
    defaults = Options()
    if (options.spectrum, options.discriminator_bn) != (defaults.spectrum, defaults.discriminator_bn):
        raise InputError(
            "dscsrgan: spectrum and discriminator_bn only shape training. Leave them out of a run."
        )
    generator = SeparableGenerator(setup.scale, options.kernel, options.activation)
    changed = dict(sorted(options.architecture.items() - defaults.architecture.items()))
    path = options.weights or shipped_weights(SHIPPED, "dscsrgan", setup.scale, changed)
    model = trained_model(
        path, generator, method="dscsrgan", scale=setup.scale, architecture=options.architecture
    )
    if options.weights:
        model = replace(model, origin=f"{path.name}: {model.origin}")
    if options.fold:
        model = replace(model, rewrite=fold_for_inference(generator), card={**model.card, "rewrite": FOLDING})
    return model


def build_trainee(options: Options, setup: Setup) -> Trainee:
    if options.weights:
        raise InputError("dscsrgan: to train onward from existing weights, give them to --init.")
    generator = SeparableGenerator(setup.scale, options.kernel, options.activation)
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
