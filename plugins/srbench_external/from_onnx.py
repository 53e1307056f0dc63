"""`onnx:` runs a model through ONNX Runtime."""

import os
import re
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from srbench import InputError, Model, Setup
from srbench.toolkit import adapt
from srbench_common import digest, sha256
from srbench_external.options import OnnxOptions

LOG_ERRORS_ONLY = 3
# How protobuf encodes the entry that names a tensor's external file: the key `location`, then the length of
# the file's name in one or two bytes. Searching for it needs no `onnx` package, which ONNX Runtime lacks.
EXTERNAL_FILE_ENTRY = re.compile(rb"\x0a\x08location\x12(?:([\x00-\x7f])|([\x80-\xff])([\x00-\x7f]))")


def load_model(options: OnnxOptions, setup: Setup) -> Model:
    try:
        import onnxruntime
    except ImportError as error:
        raise InputError("onnx needs ONNX Runtime. Run `pip install onnxruntime`.") from error
    path = options.path
    assert path
    if not path.is_file():
        raise InputError(f"There is no ONNX file at {path}. Check the path.")
    onnxruntime.disable_telemetry_events()
    session = _open_session(onnxruntime, path, setup.device)
    name = _image_input(session, path, 1 if options.luma else 3)

    def upscale(lr: Tensor) -> Tensor:
        first_output, *_ = session.run(None, {name: lr.contiguous().cpu().numpy()})
        return torch.from_numpy(first_output).to(lr.device)

    return Model(
        network=adapt(upscale, options, setup.scale),
        origin=f"{path.name} (ONNX Runtime)",
        training_data="unknown",
        opaque=True,
        weights_sha256=_weights_hash(path),
        code_sha256="",
        card={"onnxruntime": onnxruntime.__version__, "provider": session.get_providers()[0]},
    )


def _weights_hash(path: Path) -> str:
    """Covers the files beside the model that hold its tensors, such as the exporter's `model.onnx.data`."""
    content = path.read_bytes()
    files = set()
    for entry in EXTERNAL_FILE_ENTRY.finditer(content):
        length = ord(entry[1]) if entry[1] else ord(entry[2]) - 128 + 128 * ord(entry[3])
        files.add(path.parent / os.fsdecode(content[entry.end() : entry.end() + length]))
    external = [sha256(file) for file in sorted(files) if file.is_file()]
    return digest([sha256(path), external]) if external else sha256(path)


def _open_session(onnxruntime: Any, path: Path, device: torch.device) -> Any:
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = torch.get_num_threads()
    settings.log_severity_level = LOG_ERRORS_ONLY
    # Threads that spin after a call would slow whatever is timed next.
    settings.add_session_config_entry("session.force_spinning_stop", "1")
    provider, flags = "CPUExecutionProvider", {}
    if device.type == "cuda":
        provider, flags = "CUDAExecutionProvider", {"device_id": device.index, "use_tf32": 0}
    no_gpu = InputError("ONNX Runtime cannot use this GPU. Install onnxruntime-gpu, or give --device cpu.")
    if provider not in onnxruntime.get_available_providers():
        raise no_gpu
    try:
        session = onnxruntime.InferenceSession(str(path), settings, [(provider, flags)])
    except Exception as error:  # its errors share no base class
        raise InputError(f"{path} cannot be loaded as ONNX ({' '.join(str(error).split())}).") from error
    if session.get_providers()[0] != provider:  # ONNX Runtime silently falls back to the CPU
        raise no_gpu
    return session


def _image_input(session: Any, path: Path, channels: int) -> str:
    """The name of the model's one input, after checking that it takes images of any size."""
    inputs = session.get_inputs()
    if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].type != "tensor(float)":
        raise InputError(f"{path} must take one float32 input, shaped (batch, channels, height, width).")
    shape = inputs[0].shape
    if isinstance(shape[1], int) and shape[1] != channels:
        raise InputError(f"{path} takes the shape {shape}. It needs 3 channels second, or 1 with luma=true.")
    if any(isinstance(side, int) for side in shape[2:]):
        raise InputError(f"{path} takes only {shape}. Export it with a dynamic height and width.")
    return inputs[0].name
