"""The errors of this package. Each message names the file or repo, and the remedy."""


class FolderError(Exception):
    """A model folder cannot be read, trusted or written."""


class TransportError(FolderError):
    """A model cannot be fetched from, or sent to, the Hub."""
