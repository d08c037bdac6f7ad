"""Tracing a network, for any batch and picture size, into an ONNX file or a `torch.export` program."""

import copy
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn

from zoo.config import ModelConfig
from zoo.errors import ModelError


@contextmanager
def quiet(logger: logging.Logger) -> Iterator[None]:
    """Silence a library's notices about its own workings."""
    level, handlers = logger.level, logger.handlers
    logger.handlers = handlers or [logging.NullHandler()]  # or `logging.warning` would install one for good
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
        logger.handlers = handlers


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


def _example(config: ModelConfig) -> tuple[torch.Tensor]:
    sides = (config.tile,) * 2 if config.task == "classification" else (3 * config.stride, 4 * config.stride)
    return (torch.zeros(2, 3 + (config.input == "rgbt"), *sides),)


def _shapes(config: ModelConfig, rows: Any, columns: Any) -> tuple[dict[int, Any]]:
    """A classifier's sides are free only if its network allows, as a vision transformer does not."""
    if config.task == "classification":
        rows = columns = torch.export.Dim.AUTO
    return ({0: torch.export.Dim.DYNAMIC, 2: rows, 3: columns},)


def export_program(network: nn.Module, config: ModelConfig) -> torch.export.ExportedProgram:
    """A program from N×3×H×W images, for any N and any multiples of the stride from twice that."""
    rows, columns = (config.stride * torch.export.Dim(name, min=2) for name in ("rows", "columns"))
    with quiet(logging.getLogger("torch.export")):
        try:
            return torch.export.export(network.eval(), _example(config), dynamic_shapes=_shapes(config, rows, columns))
        except RuntimeError as error:
            cause = " ".join(str(error).split())[:400]
            raise ModelError(f"The network cannot be exported with free sizes: {cause}. Export it as onnx.") from error


def export_onnx(network: nn.Module, config: ModelConfig, portable: bool = False) -> bytes:
    """A graph from N×3×H×W `images` to the network's `output_name`, for any N and any multiples of the stride.

    It keeps the network's own weights, or if it is to be `portable` has batch norm folded, as other tools expect.
    """
    from onnx_ir.passes.common import ClearMetadataAndDocStringPass
    from onnxscript import optimizer

    network = copy.deepcopy(network).to("cpu", None if portable else torch.float32).eval()
    free = torch.export.Dim.DYNAMIC
    with quiet(logging.getLogger("torch.onnx")):
        try:
            program = torch.onnx.export(
                network,
                _example(config),
                input_names=["images"],
                output_names=[str(network.output_name)],
                dynamic_shapes=_shapes(config, free, free),
                optimize=portable,  # folding batch norm here would widen float16 weights; the runtime folds it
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
        if not portable:
            _narrow_weights(proto.graph)
    return bytes(proto.SerializeToString())
