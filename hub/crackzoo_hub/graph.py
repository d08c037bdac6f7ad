"""Checking that an ONNX file stands alone."""

from pathlib import Path
from typing import Any

from crackzoo_hub.errors import FolderError


def _reaches_out(message: Any) -> bool:
    """Whether any tensor, at any depth, is kept in another file, or any operator is outside the ONNX standard."""
    for field, value in message.ListFields():
        if field.name in ("external_data", "data_location") and value:
            return True
        # Runtimes' own operators, such as EPContext, can name files to load.
        if field.full_name == "onnx.NodeProto.domain" and value not in ("", "ai.onnx"):
            return True
        if field.message_type and any(map(_reaches_out, value if field.is_repeated else [value])):
            return True
    return False


def check_self_contained(graph: bytes, file: Path) -> None:
    """Refuse a graph that could make a runtime open any other file."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.ModelProto.FromString(graph)
    except DecodeError as error:
        raise FolderError(f"{file} is not an ONNX file. Save the model again.") from error
    if _reaches_out(model):
        raise FolderError(
            f"{file} refers to outside files or non-standard operators, so it is not loaded. "
            "Load the weights with from_pretrained and save the model again."
        )
