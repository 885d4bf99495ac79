"""What `--save` writes: the text and its translations, as line-aligned files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from multirun_designs import UserError
from multirun_designs.app import guarded, write_text
from nmt_lab.loading.text import ParallelText


@dataclass(frozen=True)
class Saver:
    command: str
    folder: Path | None
    """None saves nothing."""
    force: bool = False

    def under(self, name: str) -> "Saver":
        return replace(self, folder=self.folder and self.folder / name)

    def begin(self, text: ParallelText, *coming: str) -> None:
        """Write the text, unless that or the files that are `coming` would replace the user's."""
        if self.folder is None:
            return
        if self.folder.is_file():
            raise UserError(f"{self.folder} is a file. Choose a folder to save in.")
        streams = {"source": text.sources, "reference": text.references}
        more = {f"reference{n}": each for n, each in enumerate(text.more_references, 2)}
        files = {self.folder / f"{name}.txt": _joined(s) for name, s in (streams | more).items()}
        new = [p for p in files if not p.is_file() or p.read_bytes() != files[p].encode()]
        # Even our own: the translations beside it, perhaps another command's, are of that text.
        if not self.force and (other := next(filter(Path.exists, new), None)):
            raise UserError(f"{other} holds other text. Save somewhere else, or add --force.")
        places = [*new, *(self.folder / name for name in coming)]
        with guarded(self.command, *places, force=self.force, inputs=text.files):
            for path in new:
                write_text(path, files[path])

    def write(self, name: str, translations: Sequence[str]) -> None:
        if self.folder:
            with guarded(self.command, self.folder / name, force=self.force):
                write_text(self.folder / name, _joined(translations))


def _joined(lines: Sequence[str | None]) -> str:
    return "".join(f"{line or ''}\n" for line in lines)
