"""Every response of a run, in one table: its name, direction, label, margin and computation.

A metric of translations, or of parses, is a function of statistics summed over sentences, as in
sacrebleu. So any subset or resample of the sentences can be scored without reading them again.
"""

import pkgutil
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib import import_module
from typing import Any, Literal, cast, get_args

import numpy as np

from multirun_designs import UserError
from nmt_lab.tasks import PARSING, TRANSLATION, Task
from nmt_lab.trees import evalb
from nmt_lab.trees.penn import read_tree

Goal = Literal["max", "min", "none"]


@dataclass(frozen=True, kw_only=True)
class ScoreOptions:
    """sacrebleu's options of the same names."""

    lowercase: bool = False
    chrf_lowercase: bool = False
    tokenize: str | None = None
    """None takes the one that suits the target: see `bleu_tokenizer`."""


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    goal: Goal = "max"
    margin: float | None = None
    """Effects inside ± this are negligible, unless `study.margin` says otherwise."""
    build: Callable[[ScoreOptions], Any] | None = None
    """Makes one of sacrebleu's metrics."""
    target: str | None = None
    """Or names a function of (sources, translations, references), with a score for each."""
    of_brackets: bool = False
    """Or it is the score of this name in `evalb.Counts`. Training measures the others."""

    @property
    def task(self) -> Task | None:
        """Whose outputs it scores, if it is built in."""
        return TRANSLATION if self.build else PARSING if self.of_brackets else None

    @property
    def of_translations(self) -> bool:
        return bool(self.task or self.target)


def _sacrebleu(name: str, **options: Any) -> Any:
    return getattr(import_module("sacrebleu.metrics"), name)(**options)  # slow to import


def _bleu(options: ScoreOptions) -> Any:
    return _sacrebleu("BLEU", lowercase=options.lowercase, tokenize=options.tokenize, force=True)


def _chrf(options: ScoreOptions, word_order: int = 0) -> Any:
    return _sacrebleu("CHRF", lowercase=options.chrf_lowercase, word_order=word_order)


def _ter(options: ScoreOptions) -> Any:
    chinese = options.tokenize == "zh"
    ter = _sacrebleu("TER", normalized=chinese, asian_support=chinese)
    if options.tokenize in (
        "ja-mecab",
        "char",
    ):  # TER's own tokeniser splits neither kana nor Thai.
        words = _bleu(options).tokenizer
        ter.tokenizer, ter.tokenizer_signature = lambda text: words(text.lower()), words.signature()
    return ter


METRICS = {
    metric.name: metric
    for metric in (
        Metric("chrf", "chrF", margin=1.0, build=_chrf),
        Metric("bleu", "BLEU", margin=1.0, build=_bleu),
        Metric("chrf++", "chrF++", margin=1.0, build=lambda options: _chrf(options, word_order=2)),
        Metric("ter", "TER", "min", margin=1.0, build=_ter),
        Metric("f1", "F1", margin=1.0, of_brackets=True),
        Metric("recall", "recall", margin=1.0, of_brackets=True),
        Metric("precision", "precision", margin=1.0, of_brackets=True),
        Metric("train_acc", "training accuracy"),
        Metric("valid_acc", "validation accuracy"),
        Metric("acc_gap", "accuracy gap", "min"),
        Metric("valid_loss", "validation loss", "min"),
        Metric("valid_ppl", "validation perplexity", "min"),
    )
}
COSTS = {
    cost.name: cost
    for cost in (
        Metric("params", "parameters", "min"),
        Metric("seconds", "seconds of training", "min"),
        Metric("train_flops", "training FLOPs", "min"),
        Metric("kv_bytes", "KV cache bytes a token", "min"),
        Metric("decode_speed", "tokens decoded a second"),
    )
}
"""Each is a column that the report plots against quality, or a response if the study says so."""
SPEEDS = tuple(name for name, cost in COSTS.items() if cost.goal == "max")
RESAMPLES = 400

Further = str | dict[str, str]
"""An entry of `eval.metrics`: a name in `METRICS`, or `_target_` with `name` and `goal`."""

_BY_LANGUAGE = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}
_BY_SCRIPT = (
    ("ja-mecab", "[\u3040-\u30ff]", 0.15),  # kana, among Chinese characters
    ("ko-mecab", "[\uac00-\ud7af]", 0.3),
    ("zh", "[\u3400-\u9fff]", 0.3),
    # Thai, Lao, Tibetan, Burmese, Khmer, Tai, Balinese, Javanese and Yi
    ("char", "[\u0e00-\u109f\u1780-\u17ff\u1950-\u1b7f\ua000-\ua4cf\ua980-\ua9df]", 0.3),
)


def metrics_of(task: Task | None) -> list[str]:
    """Those of its outputs; with None, of any task's. A function serves every task."""
    scored = (each for each in METRICS.values() if each.of_translations)
    return [each.name for each in scored if each.target or task in (None, each.task)]


def further_metric(entry: Further, task: Task | None = None) -> Metric:
    """It imports nothing, so a stranger's config can be read."""
    known = metrics_of(task)
    if isinstance(entry, str) and entry in known:
        return METRICS[entry]
    if isinstance(entry, str) or not {"_target_"} <= entry.keys() <= {"_target_", "name", "goal"}:
        raise ValueError(
            f"eval.metrics has no {entry}: choose from {', '.join(known)}, or name a function "
            "as in {_target_:my_package.score,name:mine,goal:max}"
        )
    name, goal = entry.get("name", entry["_target_"].rpartition(".")[2]), entry.get("goal", "none")
    taken = METRICS.keys() - metrics_of(None) | {*metrics_of(task or TRANSLATION), *COSTS}
    if not re.fullmatch(r"(?!test_|best_)[A-Za-z]\w*", name, re.ASCII) or name in taken:
        raise ValueError(f"eval.metrics cannot call a function {name}: give it another name")
    if goal not in get_args(Goal):
        raise ValueError(f"eval.metrics: the goal of {name} must be max or min")
    return Metric(name, name, cast(Goal, goal), target=entry["_target_"])


def bleu_tokenizer(language: str, references: Iterable[str]) -> str:
    """sacrebleu's choice for the language, or else for the script that the references are in.

    Its default splits at spaces, and so gives 0 where words are written without any.
    """
    if language in _BY_LANGUAGE:
        return _BY_LANGUAGE[language]
    text = "".join("".join(references).split())
    found = (
        n for n, chars, share in _BY_SCRIPT if len(re.findall(chars, text)) > share * len(text)
    )
    return next(found, "13a")


def user_function(target: str) -> Callable[..., Any]:
    """This imports the user's code, so `target` must come from the user and not from a run."""
    try:
        function: Callable[..., Any] = pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(f"A metric names {target}, which cannot be imported: {error}") from None
    return function


class _Sacrebleu:
    """This class alone calls sacrebleu's private methods: its public ones give no statistics for a
    sentence. A test holds the scores to those of `corpus_score`."""

    def __init__(self, metric: Any, references: Sequence[Sequence[str | None]]) -> None:
        self._metric = metric
        metric._ref_cache = metric._cache_references(references)
        self.signature = str(metric.get_signature())

    def statistics(self, translations: Sequence[str]) -> np.ndarray:
        return np.array(self._metric._extract_corpus_statistics(translations, None))

    def score(self, totals: np.ndarray) -> float:
        return float(self._metric._compute_score_from_stats(totals.tolist()).score)


class _Brackets:
    signature = evalb.SIGNATURE

    def __init__(self, name: str, references: Sequence[str]) -> None:
        self._name, self._references = name, references

    def statistics(self, translations: Sequence[str]) -> np.ndarray:
        return np.array(list(map(_counted, self._references, translations)))

    def score(self, totals: np.ndarray) -> float:
        return float(getattr(evalb.Counts(*totals.tolist()), self._name))


@lru_cache(maxsize=2**14)  # Recall, precision and F1 ask in turn.
def _counted(gold: str, parsed: str) -> evalb.Counts:
    return evalb.count(read_tree(gold), read_tree(parsed))


class _Function:
    def __init__(self, target: str, sources: Sequence[str], references: Sequence[str]) -> None:
        self.signature, self._function = target, user_function(target)
        self._sources, self._references = sources, references

    def statistics(self, translations: Sequence[str]) -> np.ndarray:
        """Each sentence's score, beside a 1 that counts it."""
        target, texts = self.signature, (self._sources, translations, self._references)
        try:
            scores = np.asarray(self._function(*map(list, texts)), dtype=float)
        except Exception as error:
            raise UserError(f"The metric {target} failed: {error!r}") from error
        if scores.shape != (len(translations),) or not np.isfinite(scores).all():
            raise UserError(f"The metric {target} must return a finite number for each sentence.")
        return np.column_stack((scores, np.ones_like(scores)))

    def score(self, totals: np.ndarray) -> float:
        return float(totals[0] / totals[1])


class Scorer:
    """Reads the references once, for any number of systems.

    `more_references` holds further streams, with None where a sentence has no such reference.
    A user's function is given the `sources` and the first references, and its scores are averaged.
    """

    def __init__(
        self,
        references: Sequence[str],
        language: str,
        *,
        more_references: Sequence[Sequence[str | None]] = (),
        sources: Sequence[str] = (),
        names: Sequence[Further] = TRANSLATION.metrics,
        options: ScoreOptions | None = None,
    ) -> None:
        options = options or ScoreOptions()
        tokenize = options.tokenize or bleu_tokenizer(language, references)
        self.options, self._size = replace(options, tokenize=tokenize), len(references)
        self.entries = {entry.name: entry for entry in map(further_metric, names)}
        self._metrics: dict[str, _Sacrebleu | _Brackets | _Function] = {}
        for name, entry in self.entries.items():
            if entry.target:
                self._metrics[name] = _Function(entry.target, sources, references)
            elif entry.build:
                streams = [references, *more_references]
                self._metrics[name] = _Sacrebleu(self._built(entry.build), streams)
            else:
                self._metrics[name] = _Brackets(name, references)

    def statistics(self, translations: Sequence[str]) -> dict[str, np.ndarray]:
        """For each metric, a row a sentence."""
        if len(translations) != self._size:
            raise ValueError(f"{len(translations)} translations for {self._size} references")
        return {name: metric.statistics(translations) for name, metric in self._metrics.items()}

    def from_totals(self, name: str, totals: np.ndarray) -> float:
        """The score of the sentences whose statistics sum to `totals`."""
        return self._metrics[name].score(totals)

    def resampled(self, name: str, statistics: np.ndarray, draws: int = RESAMPLES) -> list[float]:
        """The score on each of the paired bootstrap's resamples."""
        totals = resampling(len(statistics), draws) @ statistics
        return [self.from_totals(name, each) for each in totals]

    def score(self, translations: Sequence[str]) -> dict[str, float]:
        statistics = self.statistics(translations)
        return {name: self.from_totals(name, rows.sum(0)) for name, rows in statistics.items()}

    def signatures(self) -> dict[str, str]:
        return {name: metric.signature for name, metric in self._metrics.items()}

    def _built(self, build: Callable[[ScoreOptions], Any]) -> Any:
        try:
            return build(self.options)
        except (ImportError, KeyError, RuntimeError) as error:  # Some need further packages.
            reason = " ".join(str(error).split())
            raise UserError(
                f"sacrebleu cannot tokenise with {self.options.tokenize}: {reason}"
            ) from None


@lru_cache(maxsize=4)
def resampling(sentences: int, draws: int, /) -> np.ndarray:
    """How often each bootstrap resample holds each sentence: (draws, sentences).

    They depend on the number of sentences alone, so all systems on one set are paired.
    """
    random = np.random.default_rng(sentences)
    counts = random.multinomial(sentences, np.full(sentences, 1 / sentences), draws).astype(float)
    counts.flags.writeable = False
    return counts
