"""Trained files: safetensors with versioned JSON metadata. docs/formats.md describes them."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from bj_env import limits
from bj_env.errors import FileError
from bj_env.rules import Rules
from bj_env.text.files import StrPath, read_bytes, write_atomically
from bj_env.text.settings import check_version

VERSION = 2
_METADATA_KEY = "bj_env"

Tensors = dict[str, NDArray[Any]]


@dataclass(frozen=True, kw_only=True)
class TrainedFile:
    learner: str
    rules: Rules
    observation: dict[str, Any]  # the env's name, and its settings
    settings: dict[str, Any]
    seed: int
    command: str
    curve: list[list[float]]  # [steps, exact regret from a fresh shoe]
    tensors: Tensors

    def write(self, path: StrPath, *, overwrite: bool) -> None:
        tensors = {name: np.array(tensor, order="C") for name, tensor in self.tensors.items()}
        about = {key: value for key, value in vars(self).items() if key != "tensors"}
        about = {"version": VERSION, **about, "rules": self.rules.as_dict()}
        metadata = json.dumps(about | {"sha256": _digest(about, tensors)})
        content = safetensors.numpy.save(tensors, {_METADATA_KEY: metadata})
        write_atomically(path, content, overwrite=overwrite)


def looks_trained(start: bytes) -> bool:
    """Whether a file that starts with these bytes is safetensors: a length, then JSON."""
    return start[4:9] == b"\0\0\0\0{"


def read_trained(path: StrPath) -> TrainedFile:
    content = read_bytes(path, limits.TRAINED_BYTES)
    try:
        tensors = safetensors.numpy.load(content)
        header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        metadata = header.get("__metadata__") or {}
        if _METADATA_KEY not in metadata:
            raise FileError(f"{path} is safetensors, but `bj train` did not make it.")
        about = json.loads(metadata[_METADATA_KEY])
        check_version(about["version"], VERSION, path)
        if about.pop("sha256") != _digest(about, tensors):
            raise ValueError("its checksum is wrong")
        del about["version"]
        return TrainedFile(**about | {"rules": Rules(**about["rules"]), "tensors": tensors})
    except FileError:
        raise
    except Exception as error:  # damage can surface as any error, in the library or in the JSON
        raise FileError(f"{path} is damaged ({error}). Copy it or train it again.") from error


def _digest(about: dict[str, Any], tensors: Tensors) -> str:
    digest = hashlib.sha256(json.dumps(about, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {tensor.shape}".encode() + tensor.tobytes())
    return digest.hexdigest()
