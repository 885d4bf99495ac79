"""Tensor files, and the checkpoints that an unfinished run goes on from.

They hold tensors and primitives alone, so they load with `weights_only` and run no code.
"""

import logging
import shutil
from pathlib import Path
from typing import Any

import torch

from multirun_designs import UserError
from multirun_designs.app import changes, changes_text, refuse_newer, replacing
from nmt_lab.identity import Identity
from nmt_lab.runs import FORMAT, PRUNED, RunFolder, whole_archive

KEPT = 2

log = logging.getLogger(__name__)


class Damaged(UserError):
    """A tensor file is cut short, altered, or holds more than tensors and primitives."""


def save(path: Path, content: dict[str, Any]) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        try:
            torch.save({"format": FORMAT} | content, file)
        except RuntimeError as error:  # torch's account of a failed write hides the cause
            raise error.__context__ or error from None


def load(path: Path) -> dict[str, Any]:
    damaged = Damaged(f"{path} is damaged, or is not a checkpoint of nmt_lab.")
    if not whole_archive(path, checksums=True):
        raise damaged
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
        version = int(content["format"])
    except Exception as error:  # broken bytes raise all sorts
        raise damaged from error
    refuse_newer(path, version, PRUNED)
    return content


def load_if_whole(path: Path) -> dict[str, Any] | None:
    try:
        return load(path)
    except FileNotFoundError:
        return None
    except Damaged as error:
        log.warning("%s It is passed over.", error)
        return None


class Checkpoints:
    """The tensor files of one run. Each names the settings behind it, and serves no others."""

    def __init__(self, files: RunFolder, identity: Identity) -> None:
        self._files, self._identity = files, identity
        self._folder = files.path / "checkpoints"

    def save(self, name: str, content: dict[str, Any]) -> None:
        save(self._files.weights_file(name), {"identity": self._identity} | content)

    def has(self, name: str) -> bool:
        return self._own(self._files.weights_file(name)) is not None

    def add(self, content: dict[str, Any]) -> None:
        newest = self._folder / f"step-{content['step']:09d}.pt"
        save(newest, {"identity": self._identity} | content)
        # Later steps than this one can only be damaged files that were passed over.
        kept = [path for path in self._paths() if path <= newest][:KEPT]
        for path in set(self._folder.iterdir()) - set(kept):
            path.unlink()

    def latest(self) -> dict[str, Any] | None:
        return next(filter(None, map(self._own, self._paths())), None)

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _paths(self) -> list[Path]:
        return sorted(self._folder.glob("step-*.pt"), reverse=True)

    def _own(self, path: Path) -> dict[str, Any] | None:
        content = load_if_whole(path)
        if content and (changed := changes(content["identity"], self._identity)):
            raise UserError(
                f"{self._files.path} holds another run: {changes_text(changed)}. "
                "Choose a new folder."
            )
        return content
