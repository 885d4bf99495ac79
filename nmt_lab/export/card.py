"""The model card. It is made to be published, so it names files but none of their folders."""

from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from multirun_designs.app import printable_line, without_folders
from nmt_lab.data.languages import Pair
from nmt_lab.loading.model import LoadedRun
from nmt_lab.loading.options import MAX_TOKENS
from nmt_lab.metrics import METRICS
from nmt_lab.model.config import ATTENTIONS


class Export(NamedTuple):
    to: str
    quantization: str
    weights: str


def card(run: LoadedRun, export: Export) -> str:
    environment = Environment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters["code"] = _code
    template = environment.from_string((files(__package__) / "card.md.j2").read_text("utf-8"))
    return template.render(
        export=export,
        run=run,
        languages=list(dict.fromkeys(Pair.parse(run.config.pair).codes)),
        parameters=sum(weight.numel() for weight in run.model.parameters()),
        shapes={kind: run.config.model.shape(kind) for kind in ATTENTIONS},
        results=run.metrics["results"],
        scores=_scores(run, export.weights),
        max_tokens=MAX_TOKENS,
    )


def _scores(run: LoadedRun, weights: str) -> list[tuple[str, str, float, str]]:
    """Set, metric, score and signature. Only the last weights were scored on the test set."""
    results, last = run.metrics["results"], weights == "last" or "pruning" in run.metrics
    prefixes = {"Validation": "", "Test": "test_"} if last else {"Validation": "best_"}
    return [
        (split, METRICS[name].label, results[prefix + name], signature)
        for split, prefix in prefixes.items()
        for name, signature in run.metrics.get("signatures", {}).items()
        if name in METRICS and results.get(prefix + name) is not None
    ]


def _code(value: object) -> str:
    """A user's text stays text in Markdown."""
    return "`{}`".format(printable_line(str(without_folders(value))).replace("`", "'"))
