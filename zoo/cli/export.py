"""`crackzoo export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from zoo.cli import options


def export(
    model: Annotated[str, typer.Argument(help="A released name, a model folder or a Hub repo.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="A folder, or a file that ends in .onnx, .xml or .pt2.")],
    kind: Annotated[
        Literal["onnx", "openvino", "torch"] | None, typer.Option("--format", help="Default: by OUT's suffix, or onnx.")
    ] = None,
    precision: Annotated[Literal["fp32", "fp16", "int8"], typer.Option(help="int8 needs --images.")] = "fp32",
    images: Annotated[
        list[Path] | None,
        typer.Option(help="Your photos, or a folder of them, to calibrate and check on. Repeat for more."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an earlier export.")] = False,
    revision: options.Revision = None,
    imports: options.Imports = None,
) -> None:
    """Write a model for ONNX Runtime, TensorRT, OpenVINO or torch.export, and check it against the original."""
    from zoo.deployment.exporting import export_model
    from zoo.pretrained import open_model

    options.import_all(imports)
    done = export_model(open_model(model, revision), out, kind, precision, images or (), force)
    photos = f"{done.photos} of your photos" if images else f"{done.photos} generated photos"
    typer.echo(f"Wrote {done.path}. On {photos} it agrees with the original to {done.agreement:.4f}.")
