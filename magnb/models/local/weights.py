"""From a model's name to a GGUF file on this disk: find it, download it, or convert it.

A file appears under its final name only when it is whole, and a lock makes a second kernel wait
for the first. Once the file is there, no network is needed.
"""

import io
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from filelock import FileLock, Timeout
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, RepositoryNotFoundError
from tqdm import tqdm

from magnb.core.errors import ModelError, unknown
from magnb.models.local import convert
from magnb.models.local.machine import DEFAULT_MODEL

Report = Callable[[str, float | None], None]
"""Takes what is going on, and how much of it is done."""

_PUBLISHED_GGUF = {DEFAULT_MODEL: "ggml-org/SmolLM3-3B-GGUF"}
"""Repositories that hold a model already converted, at a third of the download size."""
_REFUSED_STATUSES = (401, 403, 404)
_PREFERRED = ("q4_k_m", "q4_k", "q4_0", "q5_k", "q8_0")
_SHARD = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")


def gguf_file(name: str, report: Report) -> Path:
    """`name` is a file, "owner/repository", or "owner/repository:part of a file's name"."""
    if Path(name).is_file():
        return Path(name)
    repo, _, variant = name.partition(":")
    folder = get_cache_directory(name)
    lock = FileLock(folder / "lock")
    try:
        if found := _prepared(folder):
            return found
        with suppress(Timeout), lock.acquire(blocking=False):
            return _prepared(folder) or _fetch_smallest(repo, variant, folder, report)
        report(f"Waiting for another kernel that is preparing {repo}", None)
        with lock:
            return _prepared(folder) or _fetch_smallest(repo, variant, folder, report)
    except GatedRepoError:
        raise ModelError(f"{repo} is gated. Accept its licence, then: hf auth login") from None
    except RepositoryNotFoundError:
        raise ModelError(f"{repo} is neither a file nor a Hugging Face repository.") from None


def get_cache_directory(name: str) -> Path:
    """The directory for the files that magnb derives from the hub repository `name`."""
    repo, _, variant = name.partition(":")
    return hub.cached_assets_path("magnb", namespace=repo, subfolder=variant or "default")


def _converted(folder: Path) -> Path:
    return folder / f"converted-v{convert.VERSION}.gguf"


def _prepared(folder: Path) -> Path | None:
    with suppress(FileNotFoundError):
        if (downloaded := Path((folder / "downloaded.txt").read_text("utf-8"))).is_file():
            return downloaded
    return _converted(folder) if _converted(folder).is_file() else None


def _fetch_smallest(repo: str, variant: str, folder: Path, report: Report) -> Path:
    """Download the published GGUF file of `repo`. If the hub refuses that, convert `repo`."""
    if (published := _PUBLISHED_GGUF.get(repo)) is None:
        return _fetch(repo, variant, folder, report)
    try:
        return _fetch(published, variant, folder, report)
    except HfHubHTTPError as error:
        if (status := error.response.status_code) not in _REFUSED_STATUSES:
            raise
    cause = f"The hub refused {published} (HTTP {status}), so the original weights are converted."
    return _fetch(repo, variant, folder, lambda text, done: report(f"{cause} {text}", done))


def _fetch(repo: str, variant: str, folder: Path, report: Report) -> Path:
    report(f"Looking up {repo}", None)
    files = hub.list_repo_files(repo)
    if chosen := choose_gguf(files, variant):
        first = _download(repo, chosen, report)[0]
        (folder / "downloaded.txt").write_text(str(first), "utf-8")
        return first
    weights = [file for file in files if re.fullmatch(r"model[^/]*\.safetensors", file)]
    if not weights:
        raise ModelError(f"{repo} has neither GGUF nor safetensors weights.")
    convert.check_convertible(_download(repo, ["config.json"], lambda *_: None)[0], repo)
    source = _download(repo, [*convert.DESCRIPTIONS, *weights], report)[0].parent
    partial = folder / "converting.partial"
    try:
        text = f"Converting {repo} (first use only)"
        convert.convert(source, partial, lambda done: report(text, done))
        return partial.replace(_converted(folder))
    finally:
        partial.unlink(missing_ok=True)


def choose_gguf(files: list[str], variant: str) -> list[str]:
    """The GGUF file to use, as one name or its shards. By default, about four bits a weight."""
    models = sorted(file for file in files if file.endswith(".gguf") and "mmproj" not in file)
    for wanted in [variant.lower()] if variant else [*_PREFERRED, ""]:
        if matches := [file for file in models if wanted in file.lower()]:
            whole = _SHARD.sub("", min(matches, key=len))
            shards = [file for file in matches if _SHARD.sub("", file) == whole]
            return [whole] if whole in shards else shards
    if variant:
        raise ModelError(unknown("GGUF file", variant, models))
    return []


def _download(repo: str, files: list[str], report: Report) -> list[Path]:
    plans = [hub.hf_hub_download(repo, file, dry_run=True) for file in files]
    sizes = [plan.file_size or 0 if plan.will_download else 0 for plan in plans]
    total, paths = sum(sizes), list[Path]()
    size = f"{total / 1e9:.1f} GB" if total >= 1e9 else f"{total / 1e6:.0f} MB"

    class Progress(tqdm):  # type: ignore[type-arg]
        """The hub's bar for one file, turned into reports on the whole download."""

        def __init__(self, *args: Any, **options: Any) -> None:
            options.update(file=io.StringIO(), disable=False)
            super().__init__(*args, **options)

        def display(self, *args: Any, **options: Any) -> None:
            done = (sum(sizes[: len(paths)]) + self.n) / max(total, 1)
            report(f"Downloading {repo} ({size}, first use only)", min(done, 1))

    for file, plan in zip(files, plans, strict=True):
        path = hub.hf_hub_download(repo, file, revision=plan.commit_hash, tqdm_class=Progress)
        paths.append(Path(path))
    return paths
