import json
import os
from pathlib import Path

import numpy as np
import skimage.data
import torch
from PIL import Image
from torch import nn

import srbench
from srbench.results.tables import COLUMNS, write_table
from srbench.toolkit import enlarge

CPU = torch.device("cpu")
ROOT = Path(__file__).parents[1]


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def photo(name, height, width, top=100, left=150):
    return np.ascontiguousarray(getattr(skimage.data, name)()[top : top + height, left : left + width])


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, lr):
        return self.function(lr)


def repeat_pixels(lr):
    return lr.repeat_interleave(4, 2).repeat_interleave(4, 3)


def method(name, function=repeat_pixels, **model):
    """A method made of a function of LR."""
    return srbench.Method(
        name=name,
        summary="A test's method",
        load=lambda options, setup: srbench.Model(network=Function(function), origin="a test", **model),
    )


def bicubic(*datasets, **options):
    return srbench.run("bicubic", datasets, speed=False, **options)


def quick(methods, datasets, **options):
    return srbench.run(methods, datasets, speed=False, **options).summary


def count(network):
    return sum(parameter.numel() for parameter in network.parameters())


def assert_refused(result, *words):
    """Bad input: exit 2, one line on stderr that has these words, and nothing on stdout."""
    assert result.exit_code == 2, result.output
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1, result.stderr
    for word in words:
        assert str(word) in result.stderr


def sharp(lr):
    return enlarge(lr, 4)


def run_into(out, methods, datasets, **options):
    return srbench.run(methods, datasets, out=out, **{"speed": False} | options)


def edit_manifest(folder, change):
    manifest = json.loads(Path(folder, "run.json").read_text("utf-8"))
    change(manifest)
    Path(folder, "run.json").write_text(json.dumps(manifest), "utf-8")


def add_timings(folder, forward, calibration, device="A processor", one_thread=((), ())):
    """Gives every method of a run these samples, so that no test depends on a clock."""
    results = srbench.load(folder)
    timings = [
        {"method": name, "kind": kind, "batch": 1 if kind == "forward" else None, "seconds": float(seconds)}
        for name in results.manifest["methods"]
        for kind, samples in zip(
            ("forward", "calibration", "one-thread", "one-thread calibration"),
            (forward, calibration, *one_thread),
            strict=True,
        )
        for seconds in samples
    ]
    write_table(Path(folder, "timings.csv"), COLUMNS["timings"], timings)
    speed = {
        "latency_ms": 1000 * np.median(forward),
        "images_per_s": 1 / np.median(forward),
        "mpix_per_s": 0.92 / np.median(forward),
        "device": device,
    }
    results.summary.assign(**speed).to_csv(Path(folder, "summary.csv"), index=False)
    edit_manifest(folder, lambda manifest: manifest["rows"].update(timings=len(timings)))
    return folder


CONFIGURED = """
from pathlib import Path
from torch import nn

class Configured(nn.Upsample):
    def __init__(self):
        super().__init__(scale_factor=4, mode="bicubic")
        self.gain = float(Path("gain.txt").read_text())

    def forward(self, lr):
        return self.gain * super().forward(lr)
"""

PLUGIN = """
import time
from pathlib import Path
import shift_helper, srbench

def load(options, setup):
    from torch import nn
    from srbench.toolkit import enlarge

    shift = 0.00 + shift_helper.SHIFT + float(Path(__file__).with_name("shift.txt").read_text())

    class Shifted(nn.Module):
        def forward(self, lr):
            if not lr.is_meta and lr.shape[2] == 8:  # a test's own images, and not the probe's
                with open("calls.txt", "a") as calls:
                    calls.write(".")
                time.sleep(0.05)
            return enlarge(lr, 4) + shift

    return srbench.Model(network=Shifted(), origin="a test")

@srbench.hookimpl
def srbench_methods():
    return [srbench.Method(name="shifted", summary="", load=load)]
"""


def write_plugin(site):
    """Installs the method `shifted` in a folder, and returns the environment that finds it."""
    files = {
        "shifted.py": PLUGIN,
        "shift_helper.py": "SHIFT = 0.00",
        "shift.txt": "0.00",
        "shifted-1.dist-info/METADATA": "Name: shifted\nVersion: 1",
        "shifted-1.dist-info/entry_points.txt": "[srbench]\nshifted = shifted",
    }
    for name, text in files.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text(text)
    return os.environ | {"PYTHONPATH": str(site)}
