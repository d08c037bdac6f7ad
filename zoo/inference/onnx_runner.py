"""Running an exported network on ONNX Runtime."""

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from zoo.errors import ModelError


class OnnxRunner:
    """Maps N×3×H×W RGB in 0..1 to N×C×H×W probabilities on the CPU. Safe to call from many threads."""

    def __init__(self, graph: bytes, name: str, threads: int):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # failures arrive as exceptions
        # Idle threads would otherwise spin between runs, on cores that reading and measuring need.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # A memory plan is kept for each input size, and a folder of photos can have any number of sizes.
        options.enable_mem_pattern = False
        try:
            self._session = onnxruntime.InferenceSession(
                graph, options, providers=["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise ModelError(f"{name} is not a usable ONNX graph ({error}). Save the model again.") from error
        self._input = self._session.get_inputs()[0].name

    def __call__(self, images: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.asarray(self._session.run(None, {self._input: images})[0])
