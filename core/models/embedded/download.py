"""Downloads from Hugging Face that survive a broken connection and a killed process.

`hf_hub_download` throws a partial file away when its process ends, so only the hub's lower calls are used.
"""

import hashlib
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils._headers import build_hf_headers

from core.errors import ResourceError

_TRIES_WITHOUT_PROGRESS = 4


def list_files(repository: str) -> tuple[str, list[str]]:
    """The repository's present revision, and its files."""
    try:
        info = hub.HfApi().model_info(repository, timeout=30)
    except HfHubHTTPError as error:
        raise ResourceError(f"Hugging Face does not offer {repository} (HTTP {error.response.status_code})") from error
    except Exception as error:
        raise ResourceError(f"{repository} must be downloaded, but Hugging Face is out of reach ({error})") from error
    return info.sha or "main", [file.rfilename for file in info.siblings or ()]


def fetch(
    repository: str, revision: str, names: Sequence[str], *, folder: Path, progress: Callable[[int, int], None]
) -> list[Path]:
    urls = [hub.hf_hub_url(repository, name, revision=revision) for name in names]
    facts = [hub.get_hf_file_metadata(url, timeout=30) for url in urls]
    paths = [folder / Path(name).name for name in names]
    total = sum(fact.size or 0 for fact in facts)
    for url, fact, path in zip(urls, facts, paths, strict=True):
        _fetch_one(url, path, fact.size or 0, lambda: progress(sum(map(_size, paths)), total))
        _verify(path, fact.etag or "")
    return paths


def _fetch_one(url: str, path: Path, size: int, on_progress: Callable[[], None]) -> None:
    failures = 0
    while (had := _size(path)) < size:
        on_progress()
        try:
            _append(url, path, on_progress)
            problem = "the connection closed early"
        except Exception as error:
            problem = str(error).partition("\n")[0]
        failures = 0 if _size(path) > had else failures + 1
        if failures == _TRIES_WITHOUT_PROGRESS:
            raise ResourceError(f"the download broke off ({problem}). Try again, and it resumes")
        time.sleep(failures)


def _append(url: str, path: Path, on_progress: Callable[[], None]) -> None:
    headers = {**build_hf_headers(), "Range": f"bytes={_size(path)}-", "Accept-Encoding": "identity"}
    timeout = hub.constants.HF_HUB_DOWNLOAD_TIMEOUT
    with hub.get_session().stream("GET", url, headers=headers, follow_redirects=True, timeout=timeout) as response:
        response.raise_for_status()
        with path.open("ab" if response.status_code == 206 else "wb") as file:
            for data in response.iter_bytes():
                file.write(data)
                file.flush()
                on_progress()


def _verify(path: Path, etag: str) -> None:
    """The tag of a large file is its SHA-256."""
    if len(etag) == 64:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if digest != etag:
            path.unlink()
            raise ResourceError(f"{path.name} arrived damaged and was removed. Try again")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
