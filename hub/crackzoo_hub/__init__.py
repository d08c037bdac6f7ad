"""Model folders: save, verify, load, push and pull. Knows nothing of what the models do.

`crackzoo_hub.transport` holds push and pull. It is not imported here, as huggingface_hub is slow to load.
"""

from crackzoo_hub.errors import FolderError, TransportError
from crackzoo_hub.folder import CARD, CONFIG, GRAPH, WEIGHTS, ModelFolder, read_card, save_folder

__all__ = [
    "CARD",
    "CONFIG",
    "GRAPH",
    "WEIGHTS",
    "FolderError",
    "ModelFolder",
    "TransportError",
    "read_card",
    "save_folder",
]
