"""Data that ships with litellm, found without paying for its import."""

from importlib.util import find_spec
from pathlib import Path


def path(name: str) -> Path:
    spec = find_spec("litellm")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent / name
