"""From a repository's name or a path to a GGUF file that is ready to serve."""

import json
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from filelock import FileLock

from core.errors import ResourceError

Progress = Callable[[str, int, int], None]

_DESCRIPTION = ("config.json", "tokenizer.json", "tokenizer_config.json")
_PREFERRED = ("q4_k_m", "q8_0")


def prepare(source: str, folder: Path, progress: Progress) -> Path:
    if source.lower().endswith(".gguf") or source.startswith(("/", "~", ".")):
        path = Path(source).expanduser()
        if not path.is_file():
            raise ResourceError(f"there is no GGUF file at {path}")
        return path
    ready = folder / f"{source.replace('/', '--')}.gguf"
    with FileLock(ready.with_suffix(".lock")):
        if not ready.exists():
            parts = ready.with_suffix(".parts")
            _fetch(source, parts, progress).replace(ready)
            shutil.rmtree(parts)
    return ready


def _fetch(repository: str, parts: Path, progress: Progress) -> Path:
    from core.models.embedded import convert, download

    revision, names = download.list_files(repository)
    folder = parts / revision
    folder.mkdir(parents=True, exist_ok=True)
    fetch = partial(download.fetch, repository, revision, folder=folder)
    if name := _pick_gguf(names):
        return fetch([name], progress=partial(progress, "download"))[0]
    weights = [name for name in names if name.startswith("model") and name.endswith(".safetensors")]
    if not weights or not set(_DESCRIPTION) <= set(names):
        raise ResourceError(f"{repository} has neither a GGUF file nor safetensors weights")
    fetch(_DESCRIPTION, progress=lambda done, total: None)
    convert.check(*(json.loads((folder / name).read_bytes()) for name in _DESCRIPTION[:2]))
    fetch(weights, progress=partial(progress, "download"))
    convert.convert(folder, folder / "converted.gguf", partial(progress, "convert"))
    return folder / "converted.gguf"


def _pick_gguf(names: list[str]) -> str | None:
    whole = [name for name in names if name.endswith(".gguf") and "-of-" not in name and "mmproj" not in name]
    preferred = (name for kind in _PREFERRED for name in whole if kind in name.lower())
    return next(preferred, whole[0] if whole else None)
