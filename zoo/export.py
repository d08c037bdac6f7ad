"""Exporting a network to one ONNX file."""

import copy
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn

from zoo.errors import ModelError


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)


def _narrow_weights(graph: Any) -> None:
    """Store as float16 each tensor that loses nothing by it. The runtime widens it again as it loads."""
    from onnx import TensorProto, helper, numpy_helper

    for tensor in graph.initializer:
        values = numpy_helper.to_array(tensor)
        if (
            values.dtype == np.float32
            and values.size > 256
            and np.array_equal(values, narrow := values.astype(np.half))
        ):
            graph.node.insert(0, helper.make_node("Cast", [f"{tensor.name}.half"], [tensor.name], to=TensorProto.FLOAT))
            tensor.CopyFrom(numpy_helper.from_array(narrow, f"{tensor.name}.half"))


def export_onnx(network: nn.Module, stride: int) -> bytes:
    """A graph from N×3×H×W `images` to `probabilities`, for any N and any multiples of `stride`."""
    from onnx_ir.passes.common import ClearMetadataAndDocStringPass
    from onnxscript import optimizer

    network = copy.deepcopy(network).to("cpu", torch.float32).eval()
    free = torch.export.Dim.DYNAMIC
    with _quiet_exporter():
        try:
            program = torch.onnx.export(
                network,
                (torch.zeros(2, 3, 3 * stride, 4 * stride),),
                input_names=["images"],
                output_names=["probabilities"],
                dynamic_shapes=({0: free, 2: free, 3: free},),
                optimize=False,  # folding batch norm here would widen float16 weights; the runtime folds it
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            raise ModelError(
                f"The network cannot be exported to ONNX: {error.__cause__ or error}\n"
                "Save it with graph=False, and predict with from_pretrained."
            ) from error
        assert program is not None
        optimizer.inline(program.model)
        optimizer.fold_constants(program.model)
        optimizer.remove_unused_nodes(program.model)
        ClearMetadataAndDocStringPass()(program.model)  # stack traces, with the exporting machine's paths
        proto = program.model_proto
        del proto.graph.value_info[:]
        _narrow_weights(proto.graph)
    return bytes(proto.SerializeToString())
