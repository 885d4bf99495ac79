"""Where a corpus's text comes from: the user's files, downloaded files or a generator."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from multirun_designs import UserError
from nmt_lab.data.cache import cache_root, content_hash, refuse_change
from nmt_lab.data.config import DataConfig, Files, ReadConfig, held_out_size
from nmt_lab.data.demo import generate
from nmt_lab.data.inputs import Notes, Pairs
from nmt_lab.data.keys import sentence_key
from nmt_lab.data.languages import Pair
from nmt_lab.data.locate import locate
from nmt_lab.data.named import named_corpus
from nmt_lab.data.reading import read_source
from nmt_lab.data.sides import Source
from nmt_lab.data.treebank import read_pairs, tree_files
from nmt_lab.trees import generated

SPLITS = ("train", "valid", "test")
DEMO_LANGUAGES = ("en", "fr", "de", "tr")

Parts = Iterator[tuple[str, Notes, Pairs]]  # a name, what its reader finds out, its pairs


class Origin(ABC):
    """Making one runs the quick checks, and neither downloads nor prepares."""

    description: str
    synthetic = False
    private = False

    def __init__(self, config: DataConfig, pair: Pair) -> None:
        self.config, self.pair = config, pair
        if config.size and not self.synthetic:
            raise UserError("data.size belongs to data=demo. To cap a corpus, set data.max_train.")
        if (config.corpus or config.version) and config.name not in ("opus", "tatoeba"):
            raise UserError("data.corpus and data.version name an OPUS corpus. Add data=opus.")

    def peek(self) -> None:  # noqa: B027
        """Read the start of each of the user's files, where most faults show."""

    @property
    def missing(self) -> list[Path]:
        """The files that would have to be downloaded."""
        return []

    @abstractmethod
    def has(self, split: str) -> bool: ...

    @abstractmethod
    def read(self, split: str) -> Parts: ...

    @abstractmethod
    def identity(self) -> object:
        """Whatever decides the text, as JSON values."""


class FileOrigin(Origin):
    """The user's files, or a named corpus in which the user's files may replace any split."""

    def __init__(self, config: DataConfig, pair: Pair) -> None:
        super().__init__(config, pair)
        self._paths: dict[str, list[str | Path]] = {}
        self._downloads: dict[Path, str] = {}
        self._own = {
            split: locate(paths, pair, config.read)
            for split, paths in asdict(_files_of(config, pair)).items()
            if paths
        }
        self.private = bool(self._own)
        if config.name == "files":
            if "train" not in self._own:
                raise UserError(
                    f"data=files has no training text for {pair}. Type data.train=PATH, or "
                    f"data.pairs.{pair}.train=PATH when there are several pairs."
                )
            self.description = f"{', '.join(map(str, self._own['train']))} ({pair})"
            return
        named = named_corpus(config, pair)
        self.description = named.description
        if self._own:
            self.description += f", but with your own {' and '.join(self._own)} files"
        folder = cache_root(config.cache) / "downloads" / named.folder
        for split, names in named.files.items():
            if split not in self._own:
                self._paths[split] = [folder / name for name in names]
                self._downloads |= {
                    folder / name: f"{str(config.url).rstrip('/')}/{name}" for name in names
                }

    def peek(self) -> None:
        for sources in self._own.values():
            for source in sources:
                next(read_source(source, self.pair, self.config.read, Notes()))

    @property
    def missing(self) -> list[Path]:
        return [path for path in self._downloads if not path.is_file()]

    @cached_property
    def _sources(self) -> dict[str, list[Source]]:
        if self.missing:
            from nmt_lab.data.download import download  # requests and Arrow are slow to import

            download(self._downloads)
        for path in self._downloads:
            refuse_change(path, content_hash(path, cache_root(self.config.cache)), str(path))
        fetched = {
            split: locate(paths, self.pair, self._options(split))
            for split, paths in self._paths.items()
        }
        return fetched | self._own

    def _options(self, split: str) -> ReadConfig:
        """The settings describe the user's files. A download is read as it was published."""
        if split in self._own:
            return self.config.read
        return replace(self.config.read, encoding="utf-8", columns=None, check_alignment=False)

    def has(self, split: str) -> bool:
        return split in self._sources

    def read(self, split: str) -> Parts:
        for source in self._sources[split]:
            notes = Notes()
            yield str(source), notes, read_source(source, self.pair, self._options(split), notes)

    def identity(self) -> object:
        root = cache_root(self.config.cache)
        return {
            split: [
                # Names count too: they can say which column is which language.
                [
                    item.stored.name,
                    *map(self.pair.stated_in, item.labels[1:]),
                    content_hash(item.path, root),
                ]
                for source in sources
                for item in source.inputs
            ]
            for split, sources in self._sources.items()
        }


class TreebankOrigin(Origin):
    private = True

    def __init__(self, config: DataConfig, pair: Pair) -> None:
        super().__init__(config, pair)
        typed = {split: paths for split, paths in asdict(_files_of(config, pair)).items() if paths}
        if "train" not in typed:
            raise UserError(
                "data=treebank has no trees to train on. Type data.train=PATH, or try the "
                "generated ones of data=demo_trees."
            )
        self._files = {split: tree_files(paths) for split, paths in typed.items()}
        self.description = f"{', '.join(typed['train'])} ({pair})"

    def peek(self) -> None:
        for first, *_ in self._files.values():
            next(read_pairs(first, self.config.read, Notes()))

    def has(self, split: str) -> bool:
        return split in self._files

    def read(self, split: str) -> Parts:
        for item in self._files[split]:
            notes = Notes()
            yield str(item), notes, read_pairs(item, self.config.read, notes)

    def identity(self) -> object:
        root = cache_root(self.config.cache)
        return {
            split: [[item.stored.name, content_hash(item.path, root)] for item in items]
            for split, items in self._files.items()
        }


class GeneratedOrigin(Origin):
    synthetic = True
    for_files: str
    """The corpus that reads a user's files of this kind."""

    def __init__(self, config: DataConfig, pair: Pair) -> None:
        super().__init__(config, pair)
        if config.train or config.valid or config.test or config.pairs:
            raise UserError(
                f"Files were named, but the corpus is data={config.name}. "
                f"Add data={self.for_files}."
            )
        if not config.size:
            raise UserError(f"data={config.name} needs data.size, its number of training pairs.")
        self._sizes = {
            "valid": held_out_size(config.valid_size, config.size),
            "test": held_out_size(config.test_size, config.size),
            "train": config.size,
        }

    def has(self, split: str) -> bool:
        return bool(self._sizes[split])

    def _made_by(self, files: list[Path]) -> object:
        root = cache_root(self.config.cache)
        return [self.config.size, [content_hash(path, root) for path in files]]


class DemoTreesOrigin(GeneratedOrigin):
    for_files = "treebank"
    description = "Synthetic demo treebank: generated sentences, not real text"

    @cached_property
    def _pairs(self) -> dict[str, list[tuple[str, str]]]:
        pairs = ((tree.sentence, str(tree)) for tree in generated.generate(self.config.seed))
        return {split: list(islice(pairs, size)) for split, size in self._sizes.items()}

    def read(self, split: str) -> Parts:
        yield "demo", Notes("generated"), iter(self._pairs[split])

    def identity(self) -> object:
        return self._made_by([Path(generated.__file__)])


class DemoOrigin(GeneratedOrigin):
    """Split by meaning, on all four languages at once, so that every pair gets the same split."""

    for_files = "files"

    def __init__(self, config: DataConfig, pair: Pair) -> None:
        super().__init__(config, pair)
        if not {str(pair.source), str(pair.target)} <= set(DEMO_LANGUAGES):
            raise UserError(
                f"The demo corpus has no {pair}: its languages are {', '.join(DEMO_LANGUAGES)}. "
                "For your own text, type data=files data.train=PATH."
            )
        self.description = f"Synthetic demo corpus, {pair}: generated sentences, not real text"

    @cached_property
    def _meanings(self) -> dict[str, list[dict[str, str]]]:
        stream = generate(2 * sum(self._sizes.values()), self.config.seed)
        taken: set[bytes] = set()
        splits = {}
        for split, size in self._sizes.items():
            fresh = (m for m in stream if taken.isdisjoint(map(sentence_key, m.values())))
            splits[split] = list(islice(fresh, size))
            if split != "train":
                taken.update(sentence_key(text) for m in splits[split] for text in m.values())
        return splits

    def read(self, split: str) -> Parts:
        source, target = self.pair.source.code, self.pair.target.code
        pairs = ((meaning[source], meaning[target]) for meaning in self._meanings[split])
        yield "demo", Notes("generated"), pairs

    def identity(self) -> object:
        every = Path(__file__).with_name("demo").rglob("*")
        return self._made_by(sorted(p for p in every if p.is_file() and p.suffix != ".pyc"))


ORIGINS: dict[str, Callable[[DataConfig, Pair], Origin]] = {
    "demo": DemoOrigin,
    "demo_trees": DemoTreesOrigin,
    "treebank": TreebankOrigin,
}


def origin_of(config: DataConfig, pair: str) -> Origin:
    return ORIGINS.get(config.name, FileOrigin)(config, Pair.parse(pair))


def _files_of(config: DataConfig, pair: Pair) -> Files:
    """A pair's own files; for each split that it lacks, the common ones."""
    own = [files for key, files in config.pairs.items() if Pair.parse(key) == pair]
    if len(own) > 1:
        raise UserError(f"data.pairs names {pair} under two spellings. Keep to one.")
    return Files(
        **{s: (own and getattr(own[0], s)) or getattr(config, s) for s in SPLITS},
    )
