"""Running an exported network on ONNX Runtime."""

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from zoo.errors import ModelError, UsageError

PROVIDERS = {"cuda": "CUDAExecutionProvider", "tensorrt": "TensorrtExecutionProvider"}


def has_provider(device: str) -> bool:
    """Whether this build of ONNX Runtime can run on a device such as "cuda" or "tensorrt:1"."""
    kind, _, number = device.partition(":")
    return PROVIDERS.get(kind) in onnxruntime.get_available_providers() and (number or "0").isdecimal()


def _providers(device: str) -> dict[str, dict[str, str]]:
    """With their options, best first. Each takes the operators that those before it lack."""
    kind, _, number = device.partition(":")
    if device == "cpu":
        return {"CPUExecutionProvider": {}}
    if not has_provider(device):
        raise UsageError(
            f"The device {device!r} cannot be used: ONNX Runtime has only "
            f"{', '.join(onnxruntime.get_available_providers())}. Install onnxruntime-gpu in place of onnxruntime."
        )
    return {name: {"device_id": number or "0"} for name in (PROVIDERS[kind], PROVIDERS["cuda"])}


class OnnxRunner:
    """Maps N×3×H×W RGB in 0..1 to the graph's output. Safe to call from many threads."""

    def __init__(self, graph: bytes, name: str, threads: int, device: str = "cpu"):
        providers = _providers(device)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # failures arrive as exceptions
        # Idle threads would otherwise spin between runs, on cores that reading and measuring need.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # A memory plan is kept for each input size, and a folder of photos can have any number of sizes.
        options.enable_mem_pattern = False
        try:
            self._session = onnxruntime.InferenceSession(
                graph, options, providers=list(providers.items()), enable_fallback=False
            )
        except Exception as error:  # ONNX Runtime's errors share no other base
            if device != "cpu":
                raise UsageError(f'{name} cannot run on the device {device!r} ({error}). Use "cpu".') from error
            raise ModelError(f"{name} is not a usable ONNX graph ({error}). Save the model again.") from error
        if (wanted := next(iter(providers))) not in self._session.get_providers():  # it would run on the CPU unasked
            raise UsageError(f"The device {device!r} cannot be used: {wanted} did not start. Install its libraries.")
        self._input = self._session.get_inputs()[0].name

    def __call__(self, images: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.asarray(self._session.run(None, {self._input: images})[0])
