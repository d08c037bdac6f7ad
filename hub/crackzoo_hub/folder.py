"""The model folder: a config that vouches, by SHA-256, for the weights and the graph beside it."""

import json
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from crackzoo_hub.errors import FolderError
from crackzoo_hub.staging import staged

FORMAT = "crackzoo"
FORMAT_VERSION = 1
CONFIG, WEIGHTS, GRAPH, CARD = "config.json", "model.safetensors", "model.onnx", "README.md"
RESTORE = "Copy or download the model folder again."


@dataclass(frozen=True)
class ModelFolder:
    """A folder whose config has been read. `model` is the part of the config that belongs to the caller."""

    path: Path
    model: dict[str, Any]
    checksums: dict[str, str]

    @classmethod
    def open(cls, path: Path) -> Self:
        """Read and check the config. The other files are checked as they are read."""
        file = path / CONFIG
        try:
            config = json.loads(file.read_bytes())
        except FileNotFoundError:
            raise FolderError(f"{path} is not a model folder: it has no {CONFIG}. Name the folder that has.") from None
        except (OSError, ValueError, RecursionError) as error:
            raise FolderError(f"{file} cannot be read ({error}). {RESTORE}") from error
        match config:
            case {"format": str(kind), "format_version": int(version)} if kind == FORMAT and version > FORMAT_VERSION:
                raise FolderError(
                    f"{file} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
                    "Upgrade crackzoo."
                )
            case {"format": str(kind), "format_version": 1, "model": dict(model), "sha256": dict(sums)} if (
                kind == FORMAT
            ):
                if WEIGHTS not in sums or not sums.keys() <= {WEIGHTS, GRAPH}:
                    raise FolderError(f"{file} must list {WEIGHTS}, may list {GRAPH}, and nothing else. {RESTORE}")
                if not all(isinstance(s, str) and len(s) == 64 and s.isalnum() for s in sums.values()):
                    raise FolderError(f"{file} lists a checksum that is not a SHA-256. {RESTORE}")
                return cls(path, model, sums)
        raise FolderError(f"{file} is not the config of a crackzoo model. Name a folder written by save_pretrained.")

    def read(self, name: str) -> bytes:
        """The content of a file that the config lists, if it is the file that was saved."""
        file = self.path / name
        try:
            content = file.read_bytes()
        except OSError as error:
            raise FolderError(f"{file} cannot be read ({error.strerror}). {RESTORE}") from error
        if sha256(content).hexdigest() != self.checksums[name]:
            raise FolderError(
                f"{file} is damaged or belongs to another model: its SHA-256 is not the one in {CONFIG}. {RESTORE}"
            )
        return content

    def is_intact(self, name: str) -> bool:
        """Whether `read` would succeed."""
        try:
            self.read(name)
        except FolderError:
            return False
        return True

    def config_bytes(self) -> bytes:
        """The content of `config.json`."""
        config = {"format": FORMAT, "format_version": FORMAT_VERSION, "model": self.model, "sha256": self.checksums}
        return f"{json.dumps(config, indent=2)}\n".encode()


def read_card(path: Path) -> bytes:
    """The card in a folder, or nothing if it has none."""
    try:
        return (path / CARD).read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except OSError as error:
        raise FolderError(f"{path / CARD} cannot be read ({error.strerror}). Check its permissions.") from error


def save_folder(path: Path, model: Mapping[str, Any], files: Mapping[str, bytes], card: bytes) -> ModelFolder:
    """Write a model folder. It replaces an earlier model there, but never a model of another kind.

    Nothing is replaced until every file is written whole, and a failure leaves no new folder behind.
    """
    if in_the_way := [name for name in (CONFIG, WEIGHTS, GRAPH) if (path / name).exists()]:
        try:
            ModelFolder.open(path)
        except FolderError:
            raise FolderError(
                f"{path} holds {', '.join(in_the_way)} but no readable crackzoo model. Save to another folder."
            ) from None
    folder = ModelFolder(path, dict(model), {name: sha256(content).hexdigest() for name, content in files.items()})
    is_new = not path.exists()
    try:
        path.mkdir(parents=True, exist_ok=True)
        with ExitStack() as renames:  # unwinds in reverse, so the config lands last
            for name, content in {CONFIG: folder.config_bytes(), CARD: card, **files}.items():
                renames.enter_context(staged(path / name)).write_bytes(content)
        if GRAPH not in files:
            (path / GRAPH).unlink(missing_ok=True)
    except OSError as error:
        if is_new:
            with suppress(OSError):
                path.rmdir()
        raise FolderError(f"Cannot save to {path} ({error.strerror}). Choose a writable folder with room.") from error
    return folder
