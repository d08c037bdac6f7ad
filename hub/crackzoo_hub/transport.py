"""Pushing model folders to the Hugging Face Hub and pulling them from it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx2
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, constants, errors, get_token
from huggingface_hub.utils.tqdm import disable_progress_bars, tqdm

from crackzoo_hub.errors import FolderError, TransportError
from crackzoo_hub.folder import CARD, CONFIG, GRAPH, WEIGHTS, ModelFolder

LOG_IN = "run `hf auth login` or set HF_TOKEN"
NO_REPO = f"there is no such repo, or it is private. Check the name; for a private one, {LOG_IN}."


class _NoBar(tqdm):
    def __init__(self, *args: object, **options: object):
        super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]


def _explain(error: BaseException) -> str:
    """The cause and the remedy. The client's own words are never used: they can quote a request's headers."""
    match error:
        case errors.GatedRepoError():
            return f"it is gated. Accept its terms on its page, then {LOG_IN}."
        case errors.RepositoryNotFoundError():
            return NO_REPO
        case errors.RevisionNotFoundError():
            return "it has no such revision. Check the branch, tag or commit."
        case errors.HfHubHTTPError() if error.response.status_code == httpx2.codes.UNAUTHORIZED:
            had_token = "authorization" in error.response.request.headers
            return f"the Hub did not accept the token. Make a new one, then {LOG_IN}." if had_token else NO_REPO
        case errors.HfHubHTTPError() if error.response.status_code == httpx2.codes.FORBIDDEN:
            return "the token does not allow it. Use a token with the right to do so for this owner."
        case ValueError(__cause__=errors.BadRequestError()):
            return f"the Hub refused the metadata in {CARD}. Correct it."
        case errors.HfHubHTTPError():
            return f"the Hub answered with HTTP {error.response.status_code}. Try again later."
        case errors.HFValidationError():
            return 'that is not a repo id. Write it as "owner/name".'
        case errors.OfflineModeIsEnabled() | errors.RevisionResolutionError(__cause__=None):
            return "HF_HUB_OFFLINE is set, and the cache cannot serve this. Unset it."
        case errors.LocalEntryNotFoundError() | errors.RevisionResolutionError() | ValueError() if error.__cause__:
            return _explain(error.__cause__)
        case httpx2.ConnectError() | httpx2.ConnectTimeout() | httpx2.ProxyError() | errors.FileMetadataError():
            return "the Hub cannot be reached. Check the network, the proxy and HF_ENDPOINT."
        case OSError(strerror=str(reason), filename=str(file)):
            return f"{file} cannot be used ({reason}). Make room, or point HF_HOME at a writable folder."
    return f"the transfer was cut short ({type(error).__name__}). Try again."


@contextmanager
def _explained(action: str) -> Iterator[None]:
    try:
        yield
    except (
        httpx2.HTTPError,
        errors.EntryNotFoundError,
        errors.RevisionResolutionError,
        OSError,
        ValueError,
        RuntimeError,
    ) as error:
        raise TransportError(f"Cannot {action}: {_explain(error)}") from None


def _client(token: str | None) -> HfApi:
    token = token.strip() if token else None
    if token and not (token.isascii() and token.isprintable()):
        raise TransportError("The token holds characters that no token has. Copy it again.")
    return HfApi(token=token, library_name="crackzoo")


def pull(repo_id: str, revision: str | None = None, token: str | None = None) -> ModelFolder:
    """A verified model folder in the standard cache, with every file from one commit."""
    api, offline = _client(token), constants.is_offline_mode()
    action = f"pull {repo_id}" + (f" at {revision}" if revision else "")
    with _explained(action):
        commit = api.resolve_revision(repo_id, revision=revision, local_files_only=offline).resolved
        fetch = partial(api.hf_hub_download, repo_id, revision=commit, tqdm_class=_NoBar)
        try:
            folder = ModelFolder.open(Path(str(fetch(CONFIG))).parent)
        except errors.RemoteEntryNotFoundError:
            raise TransportError(f"Cannot {action}: it has no {CONFIG}, so it is not a crackzoo model.") from None
        for name in folder.checksums:
            try:
                fetch(name)
            except errors.RemoteEntryNotFoundError:
                raise TransportError(f"Cannot {action}: it lacks {name}. Ask its owner to push it again.") from None
            if not folder.is_intact(name) and not offline:
                fetch(name, force_download=True)  # the cache may be at fault, and not the repo
            if not folder.is_intact(name):
                raise TransportError(
                    f"Cannot {action}: its {name} does not have the SHA-256 in its {CONFIG}. "
                    "Try again online; if it persists, ask its owner to push it again."
                )
        with suppress(errors.EntryNotFoundError):  # a model works without its card
            fetch(CARD)
    return folder


def push(
    folder: ModelFolder, repo_id: str, card: Callable[[bytes], str], private: bool = True, token: str | None = None
) -> str:
    """Send a folder's own files, and no others, in one commit, and return that commit's URL.

    Args:
        card: Makes the card to send from the one that the repo has now, which is empty in a new repo.
        private: Create the repo private, and refuse one that is public. No repo's visibility is ever changed.
    """
    api, action = _client(token), f"push to {repo_id}"
    if repo_id.count("/") != 1:
        raise TransportError(f'Cannot {action}: that is not a repo id. Write it as "owner/name".')
    if not (api.token or get_token()):
        raise TransportError(f"Cannot {action}: there is no token. Make one that may write, then {LOG_IN}.")
    files = {name: folder.read(name) for name in folder.checksums} | {CONFIG: folder.config_bytes()}
    with _explained(action), disable_progress_bars():  # uploads take no tqdm_class
        api.create_repo(repo_id, private=private, exist_ok=True)
        info = api.model_info(repo_id)
        if private and not info.private:
            raise TransportError(
                f"Cannot {action}: the repo is public, and this push is private. Choose another name, "
                "or ask for a public push (--public, or private=False)."
            )
        held = {file.rfilename for file in info.siblings or ()}
        fetch = partial(api.hf_hub_download, repo_id, revision=info.sha)
        if held & {CONFIG, WEIGHTS, GRAPH}:
            try:
                ModelFolder.open(Path(str(fetch(CONFIG))).parent)
            except (FolderError, errors.RemoteEntryNotFoundError):
                raise TransportError(f"Cannot {action}: it holds another kind of model. Choose another name.") from None
        files[CARD] = card(Path(str(fetch(CARD))).read_bytes() if CARD in held else b"").encode()
        additions = [CommitOperationAdd(name, content) for name, content in files.items()]
        stale = [CommitOperationDelete(GRAPH)] if GRAPH in held - files.keys() else []
        # With its parent named, the commit fails if someone else has pushed since the card was read.
        commit = api.create_commit(
            repo_id, [*additions, *stale], commit_message="Push the model", parent_commit=info.sha
        )
    return commit.commit_url
