"""Describes a run for run.json: all that a reader needs to judge whether two runs are comparable."""

from dataclasses import asdict, replace

from srbench.cost.speed import input_size
from srbench.datasets.imageset import ImageSet
from srbench.devices import BACKEND_FLAGS
from srbench.engine.loading import LoadedMethods
from srbench.engine.runner import Description
from srbench.registry import installed
from srbench.results.records import (
    DatasetRecord,
    ImageRecord,
    ImageSize,
    MethodRecord,
    MetricRecord,
    RunRecord,
)
from srbench.results.writer import timestamp
from srbench.specs import MethodSpec, MetricSpec


def run_record(loaded: LoadedMethods, image_sets: list[ImageSet], description: Description) -> RunRecord:
    """`description` is that of whoever does the work, which on a cluster is a worker."""
    request = loaded.request
    height, width = input_size(request.settings.scale)
    return RunRecord(
        started=timestamp(),
        settings=request.settings,
        methods={spec.name: _method_record(spec, loaded, description) for spec in request.methods},
        datasets={each.name: _dataset_record(each, request.settings.protocol) for each in image_sets},
        metrics={spec.name: _metric_record(spec) for spec in request.metrics},
        speed_input=ImageSize(width=width, height=height),
        hardware=description.hardware,
        backend_flags=BACKEND_FLAGS,
        versions=description.versions,
    )


def _method_record(spec: MethodSpec, loaded: LoadedMethods, description: Description) -> MethodRecord:
    plugin = installed().methods.plugin_of(spec.method)
    record = MethodRecord(
        spec=spec.text,
        options=asdict(spec.options),
        plugin=plugin.title if plugin else None,
        paper=spec.method.paper,
        published=spec.method.published,
    )
    if spec.name not in loaded.methods:
        return record
    identified = description.methods[spec.name]
    record = replace(record, card=identified.card, identity=identified.identity)
    return loaded.methods[spec.name].add_to_record(record)


def _dataset_record(image_set: ImageSet, protocol: str) -> DatasetRecord:
    return DatasetRecord(
        fingerprint=image_set.fingerprint(protocol),
        standard=image_set.standard,
        lr="made" if image_set.lr_psnr is None else "supplied",
        images={
            image.name: ImageRecord(
                width=image.size[1],
                height=image.size[0],
                hr_sha256=image.hr_sha256,
                lr_sha256=image.lr_sha256,
            )
            for image in image_set.images
        },
    )


def _metric_record(spec: MetricSpec) -> MetricRecord:
    plugin = installed().metrics.plugin_of(spec.offered)
    return MetricRecord(
        implementation=spec.metric.implementation,
        higher_is_better=spec.metric.higher_is_better,
        decimals=spec.metric.decimals,
        plugin=plugin.title if plugin else None,
    )
