"""Whether the `local` extra is there, and how to add it to this very installation."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("xllamacpp", "huggingface_hub", "gguf")


def is_installed() -> bool:
    return all(find_spec(package) for package in PACKAGES)


def command() -> str:
    # It names the packages, not `moot[local]`: that name on PyPI is not this project.
    prefix = Path(sys.prefix)
    if (prefix / "pipx_metadata.json").exists():
        installer = ["pipx", "inject", prefix.name]
    elif find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:
        installer = ["uv", "pip", "install", "--python", sys.executable]
    return shlex.join([*installer, *PACKAGES])
