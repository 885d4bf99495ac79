"""The parallel text to score on: a user's files, or one of a run's own sets."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import yaml

from multirun_designs.errors import UserError
from multirun_designs.files import write_text
from nmt_lab.config import parse
from nmt_lab.data.cache import fingerprint
from nmt_lab.data.config import ReadConfig
from nmt_lab.data.corpus import Corpus
from nmt_lab.data.inputs import Input, Notes
from nmt_lab.data.languages import Pair
from nmt_lab.data.locate import ROLES, locate_among
from nmt_lab.data.prepare import prepare
from nmt_lab.data.reading import read_source
from nmt_lab.runs import StoredRun

SETTING = re.compile(r"[+~]*([A-Za-z_][\w.-]*)=(.*)")
SPLIT_WORDS = {"dev", "devtest", "test", "val", "valid", "validation", "train"}
ENDINGS = re.compile(r"\.(txt|[ct]sv|tab|jsonl?|ndjson|parquet|pq|tmx|sgml?|zip)$", re.IGNORECASE)


class OtherLanguages(UserError):
    """The files' names say that none of them holds the pair."""


@dataclass(frozen=True, kw_only=True)
class ParallelText:
    sources: list[str]
    references: list[str]
    description: str
    name: str
    """A few words that are fit for a column's name."""
    warnings: tuple[str, ...] = ()
    passed_over: tuple[Path, ...] = ()
    """Files of other languages."""
    parts: dict[str, str] = field(default_factory=dict)
    """Each file or file pair, under a digest of what was read from it."""

    @property
    def digest(self) -> str:
        return fingerprint([self.sources, self.references])


def text_for(run: StoredRun, words: Sequence[str], split: str | None = None) -> ParallelText:
    """`words` are files and data.read.KEY=VALUE. Without any, `split` of the run's own corpus."""
    if not words:
        return own_text(run, split)
    if split:
        raise UserError("--split names one of the run's own sets. Give either that or files.")
    settings = [word for word in words if SETTING.fullmatch(word) and not Path(word).exists()]
    files = [word for word in words if word not in settings]
    options = _read_options(run, settings)
    if not files:
        raise UserError(f"{settings[0]} describes your files, but none is named.")
    return read_text(files, Pair.parse(run.config.pair), options)


def own_corpus(run: StoredRun) -> Corpus:
    """The corpus that the run was trained on, from the cache or prepared again."""
    remedy = "Go to the folder that it was trained from, or name the files to use."
    try:
        corpus = prepare(run.config.data, run.config.pair)
    except UserError as error:
        raise UserError(f"The corpus of {run.folder} is not at hand. {error} {remedy}") from None
    if corpus.digest != run.digest:
        raise UserError(
            f"{corpus.description} is no longer the corpus that {run.folder} was trained on. "
            + remedy
        )
    return corpus


def own_text(run: StoredRun, split: str | None = None) -> ParallelText:
    """By default the test set, or the validation set of a corpus without one."""
    corpus = own_corpus(run)
    split = split or ("valid" if corpus.test is None else "test")
    chosen = corpus.valid if split == "valid" else corpus.test
    if chosen is None:
        raise UserError(f"{run.folder} has no test set. Use --split valid, or name files.")
    kind = "test" if split == "test" else "validation"
    files = ", ".join(file["name"] for file in corpus.files if file["split"] == split)
    return ParallelText(
        sources=chosen.source_text,
        references=chosen.references,
        description=f"{files}, the run's {kind} set ({corpus.pair})"
        if files and not corpus.synthetic
        else f"The {kind} set of {corpus.description}",
        name=f"rescored_{split}",
    )


def read_text(paths: Sequence[str | Path], pair: Pair, options: ReadConfig) -> ParallelText:
    """Every pair that the files hold: none is cleaned, cut or left out."""
    found, others = locate_among(paths, pair, options)
    if not found:
        names = ", ".join(path.name for path in others)
        raise OtherLanguages(
            f"By their names, these files hold no {pair} text: {names}. A file pair is named "
            f"like test.{pair.source} and test.{pair.target}."
        )
    notes = Notes()
    parts = {source: list(read_source(source, pair, options, notes)) for source in found}
    pairs = [each for part in parts.values() for each in part]
    if lone := [number for number, each in enumerate(pairs, 1) if not all(each)]:
        notes.warnings.append(
            f"Pairs with an empty side: {len(lone):,}, the first being pair {lone[0]}. They are "
            "scored like the others, as sacrebleu does."
        )
    return ParallelText(
        sources=[source for source, _ in pairs],
        references=[reference for _, reference in pairs],
        description=f"{', '.join(map(str, found))} ({pair})",
        name=_name(found[0].inputs[0], pair),
        warnings=tuple(notes.warnings),
        passed_over=tuple(others),
        parts={fingerprint(part): str(source) for source, part in parts.items()},
    )


def save_text(text: ParallelText, folder: Path) -> None:
    """As two line-aligned files, which never take the place of other text."""
    if folder.is_file():
        raise UserError(f"{folder} is a file. Choose a folder to save in.")
    files = {folder / "source.txt": text.sources, folder / "reference.txt": text.references}
    for path, lines in files.items():
        if path.exists() and path.read_bytes() != _joined(lines).encode():
            raise UserError(f"{path} holds other text. Choose another folder to save in.")
    for path, lines in files.items():
        write_lines(path, lines)


def write_lines(path: Path, lines: Sequence[str]) -> None:
    write_text(path, _joined(lines))


def _joined(lines: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _read_options(run: StoredRun, settings: Sequence[str]) -> ReadConfig:
    """The run's encoding and columns described its training files, so they do not carry over."""
    values = asdict(run.config)
    read = values["data"]["read"]
    read |= {"encoding": "utf-8", "columns": None}
    for setting in settings:
        key, _, value = setting.partition("=")
        if not key.startswith("data.read."):
            raise UserError(f"{setting} is neither a file nor a data.read setting. See --help.")
        try:
            read[key.removeprefix("data.read.")] = yaml.safe_load(value)
        except yaml.YAMLError:
            raise UserError(f"{setting} cannot be read. Write a list as [3,1].") from None
    return parse(values).data.read


def _name(item: Input, pair: Pair) -> str:
    """The file's name without its languages, after its folder's if only "test" or so is left."""

    def telling(label: str) -> list[str]:
        tags = pair.tags(ENDINGS.sub("", label))
        return [t for t in tags if t in SPLIT_WORDS or not (pair.code_of(t) or t in ROLES)]

    own = telling(item.name)
    folder = telling(item.labels[-1]) if SPLIT_WORDS.issuperset(own) else []
    return "_".join(folder + own) or "scored"
