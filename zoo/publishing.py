"""Writing a model with its card, to a folder or to the Hub."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from crackzoo_hub import CARD, CONFIG, ModelFolder, read_card, save_folder
from crackzoo_hub.card import Notes, compose
from zoo.config import ModelConfig, Score
from zoo.errors import UsageError
from zoo.evaluation.cards import describe
from zoo.pretrained import HUB_PREFIX, StoredModel, as_model_error


def card_of(folder: Path) -> bytes:
    """The card that a folder has now, or nothing."""
    with as_model_error():
        return read_card(folder)


def write_card(name: str, config: ModelConfig, *earlier: tuple[bytes, str]) -> str:
    """A fresh card, with the personal notes of the first earlier card (content, name) that has any."""
    return compose(*describe(name, config), next(filter(None, (Notes.parse(*card) for card in earlier)), Notes()))


def save_model(path: Path, config: ModelConfig, files: Mapping[str, bytes], inherited_card: bytes = b"") -> ModelFolder:
    """Write a model folder. A person's text in its card, or else in `inherited_card`, is kept."""
    with as_model_error():
        earlier = (read_card(path), str(path / CARD)), (inherited_card, f"The loaded model's {CARD}")
        return save_folder(path, config.to_dict(), files, write_card(path.resolve().name, config, *earlier).encode())


def _files(stored: StoredModel) -> dict[str, bytes]:
    return {name: stored.read(name) for name in stored.folder.checksums}


def record_scores(stored: StoredModel, scores: list[Score]) -> None:
    """Put scores into a folder's config and card, in place of any earlier ones on the same rows."""
    merged = {(score.data, score.split): score for score in (*stored.config.scores, *scores)}
    save_model(stored.folder.path, replace(stored.config, scores=tuple(merged.values())), _files(stored))


def copy_model(stored: StoredModel, out: Path, force: bool = False) -> None:
    """Copy a model's own files, unchanged, to a folder. Files there that differ are replaced only by `force`."""
    files, card = _files(stored), card_of(stored.folder.path)
    for name, content in {CONFIG: stored.folder.config_bytes(), CARD: card}.items():
        if not force and (out / name).exists() and (out / name).read_bytes() != content:
            raise UsageError(f"{out} already holds a different {name}. Choose another folder, or pass --force.")
    with as_model_error():
        save_folder(out, stored.folder.model, files, card)


def push_model(stored: StoredModel, repo_id: str, private: bool = True, token: str | None = None) -> str:
    """Push a model in one commit, and return the commit's URL. Its card keeps its own notes, or else the repo's."""
    from crackzoo_hub.transport import push

    repo_id = repo_id.removeprefix(HUB_PREFIX)
    own = (card_of(stored.folder.path), str(stored.folder.path / CARD))

    def card(remote: bytes) -> str:
        return write_card(repo_id, stored.config, own, (remote, f"{CARD} in {repo_id}"))

    with as_model_error():
        return push(stored.folder, repo_id, card, private, token)
