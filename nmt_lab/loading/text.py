"""The parallel text to score on: a user's files, or one of a run's own sets."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

import yaml

from multirun_designs import UserError
from nmt_lab.config import parse
from nmt_lab.data.cache import fingerprint
from nmt_lab.data.config import ReadConfig
from nmt_lab.data.corpus import Corpus
from nmt_lab.data.formats import SUFFIXES
from nmt_lab.data.inputs import Input, Notes
from nmt_lab.data.languages import Pair
from nmt_lab.data.locate import locate_among
from nmt_lab.data.prepare import prepare
from nmt_lab.data.reading import read_source, streams
from nmt_lab.data.sides import ROLES
from nmt_lab.data.treebank import SUFFIXES as TREE_SUFFIXES
from nmt_lab.data.treebank import read_pairs, tree_files
from nmt_lab.metrics import Further, ScoreOptions, Scorer
from nmt_lab.runs import StoredRun
from nmt_lab.tasks import PARSING, TRANSLATION, Task

SETTING = re.compile(r"[+~]*([A-Za-z_][\w.-]*)=(.*)")
SPLIT_WORDS = {"dev", "devtest", "test", "val", "valid", "validation", "train"}
KNOWN_SUFFIXES = (*SUFFIXES, *TREE_SUFFIXES, ".txt", ".zip")
ENDINGS = re.compile(f"({'|'.join(map(re.escape, KNOWN_SUFFIXES))})$", re.IGNORECASE)


class OtherLanguages(UserError):
    """The files' names say that none of them holds the language pair."""


@dataclass(frozen=True, kw_only=True)
class ParallelText:
    pair: Pair
    task: Task = TRANSLATION
    sources: list[str]
    references: list[str]
    more_references: Sequence[Sequence[str | None]] = ()
    """Further streams, with None where a sentence has no such reference."""
    description: str = ""
    name: str = ""
    """A few words that are fit for a column's name."""
    warnings: tuple[str, ...] = ()
    """They name files without their folders, since a page may repeat them."""
    files: tuple[Path, ...] = ()
    passed_over: tuple[Path, ...] = ()
    """Files of other languages."""
    parts: dict[str, str] = field(default_factory=dict)
    """Each file or file pair, under a digest of what was read from it."""

    def __len__(self) -> int:
        return len(self.sources)

    @cached_property
    def digest(self) -> str:
        return fingerprint([self.sources, self.references, *self.more_references])

    def part(self, rows: Iterable[int]) -> "ParallelText":
        rows = list(rows)
        return replace(
            self,
            sources=[self.sources[row] for row in rows],
            references=[self.references[row] for row in rows],
            more_references=[[each[row] for row in rows] for each in self.more_references],
        )

    def scorer(self, names: Sequence[Further] = (), options: ScoreOptions | None = None) -> Scorer:
        """By default, of the metrics that every run has."""
        return Scorer(
            self.references,
            self.pair.target.code,
            more_references=self.more_references,
            sources=self.sources,
            names=names or self.task.metrics,
            options=options,
        )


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
    read = read_treebank if run.config.task.trees else read_text
    return read(files, Pair.parse(run.config.pair), options)


def own_corpus(run: StoredRun, *, download: bool = True) -> Corpus:
    """The corpus that the run was trained on, from the cache or prepared again."""
    remedy = "Go to the folder that it was trained from, or name the files to use."
    try:
        corpus = prepare(run.config.data, run.config.pair, download=download)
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
        pair=Pair.parse(run.config.pair),
        task=run.config.task,
        sources=chosen.source_text,
        references=chosen.references,
        more_references=chosen.more_references,
        description=f"{files}, the run's {kind} set ({corpus.pair})"
        if files and not corpus.synthetic
        else f"The {kind} set of {corpus.description}",
        name=f"rescored_{split}",
    )


def read_text(paths: Sequence[str | Path], pair: Pair, options: ReadConfig) -> ParallelText:
    """Every sentence pair that the files hold: none is cleaned, cut or left out."""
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
    if lone := [number for number, each in enumerate(pairs, 1) if not all(each[:2])]:
        notes.warnings.append(
            f"Sentence pairs with an empty side: {len(lone):,}, the first being pair {lone[0]}. "
            "They are scored like the others, as sacrebleu does."
        )
    files = tuple(item.path for source in found for item in source.inputs)
    for path in files:
        notes.warnings = [warning.replace(str(path), path.name) for warning in notes.warnings]
    sources, references, more_references = streams(pairs)
    return ParallelText(
        pair=pair,
        sources=sources,
        references=references,
        more_references=more_references,
        description=f"{', '.join(map(str, found))} ({pair})",
        name=_name(found[0].inputs[0], pair),
        warnings=tuple(notes.warnings),
        files=files,
        passed_over=tuple(others),
        parts={fingerprint(part): str(source) for source, part in parts.items()},
    )


def read_treebank(paths: Sequence[str | Path], pair: Pair, options: ReadConfig) -> ParallelText:
    """Every sentence of the files, with its tree as the reference."""
    items, notes = tree_files(paths), Notes()
    pairs = [each for item in items for each in read_pairs(item, options, notes)]
    sources, references, _ = streams(pairs)
    return ParallelText(
        pair=pair,
        task=PARSING,
        sources=sources,
        references=references,
        description=f"{', '.join(map(str, paths))} ({pair})",
        name=_name(Input(Path(paths[0])), pair),
        warnings=tuple(notes.warnings),
        files=tuple(item.path for item in items),
        parts={fingerprint(pairs): str(paths[0])},
    )


def _read_options(run: StoredRun, settings: Sequence[str]) -> ReadConfig:
    """The run's encoding, columns and trust in the alignment were for its training files."""
    values = asdict(run.config)
    read = values["data"]["read"]
    read |= {"encoding": "utf-8", "columns": None, "check_alignment": True}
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
