"""Table 3 of Vaswani et al. 2017, "Attention Is All You Need" (arXiv 1706.03762).

English to German on newstest2013, one run a row, without checkpoint averaging.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from multirun_designs.app import Level

LAYERS = ("model.encoder_layers", "model.decoder_layers")
WIDTHS = ("src_embed", "tgt_embed")
HEAD = ("key_dim", "value_dim")
FEED_FORWARD, DROPOUT, SMOOTHING = "model.feed_forward", "model.dropout", "train.label_smoothing"
BASE: dict[str, Level] = {
    **dict.fromkeys(LAYERS, 6),
    **dict.fromkeys(WIDTHS, 512),
    **dict.fromkeys(HEAD, 64),
    "heads": 8,
    FEED_FORWARD: 2048,
    DROPOUT: 0.1,
    SMOOTHING: 0.1,
    "model.positions": "sinusoidal",
    "train.steps": 100_000,
}
"""By the columns of results.csv."""


@dataclass(frozen=True)
class Row:
    group: str
    wording: str
    """With the last part of a column's name in braces."""
    changes: Mapping[str, Level] = field(hash=False)
    valid_ppl: float
    bleu: float
    params: float = 65e6
    """The table leaves it blank where it is that of base."""

    def setting(self, base: Mapping[str, Any]) -> dict[str, Any]:
        """This row for another base: sizes and the budget change in the same proportion."""
        setting = dict(base)
        for key, value in self.changes.items():
            own = "train.epochs" if key == "train.steps" and key not in base else key
            if isinstance(value, int) and own in base:
                size = base[own] * Fraction(value, int(BASE[key]))
                setting[own] = int(size) if size.denominator == 1 else size
            else:
                setting[own] = value
        return setting

    def label(self, base: Mapping[str, Any]) -> str:
        values = {key.rpartition(".")[2]: value for key, value in self.setting(base).items()}
        return self.wording.format_map(values)


def _heads(heads: int, valid_ppl: float, bleu: float) -> Row:
    changes = {"heads": heads, **dict.fromkeys(HEAD, 512 // heads)}
    return Row("A", "heads {heads}, each of {key_dim}", changes, valid_ppl, bleu)


def _width(width: int, *scores: float) -> Row:
    changes = dict.fromkeys(WIDTHS, width) | dict.fromkeys(HEAD, width // 8)
    return Row("C", "width {tgt_embed}, heads of {key_dim}", changes, *scores)


_BIG = {"heads": 16, FEED_FORWARD: 4096, DROPOUT: 0.3, "train.steps": 300_000}
ROWS = (
    Row("base", "base", {}, 4.92, 25.8),
    _heads(1, 5.29, 24.9),
    _heads(4, 5.00, 25.5),
    _heads(16, 4.91, 25.8),
    _heads(32, 5.01, 25.4),
    Row("B", "d_k {key_dim}", {"key_dim": 16}, 5.16, 25.1, 58e6),
    Row("B", "d_k {key_dim}", {"key_dim": 32}, 5.01, 25.4, 60e6),
    Row("C", "layers {encoder_layers}", dict.fromkeys(LAYERS, 2), 6.11, 23.7, 36e6),
    Row("C", "layers {encoder_layers}", dict.fromkeys(LAYERS, 4), 5.19, 25.3, 50e6),
    Row("C", "layers {encoder_layers}", dict.fromkeys(LAYERS, 8), 4.88, 25.5, 80e6),
    _width(256, 5.75, 24.5, 28e6),
    _width(1024, 4.66, 26.0, 168e6),
    Row("C", "feed-forward {feed_forward}", {FEED_FORWARD: 1024}, 5.12, 25.4, 53e6),
    Row("C", "feed-forward {feed_forward}", {FEED_FORWARD: 4096}, 4.75, 26.2, 90e6),
    Row("D", "dropout 0", {DROPOUT: 0.0}, 5.77, 24.6),
    Row("D", "dropout 0.2", {DROPOUT: 0.2}, 4.95, 25.5),
    Row("D", "label smoothing 0", {SMOOTHING: 0.0}, 4.67, 25.3),
    Row("D", "label smoothing 0.2", {SMOOTHING: 0.2}, 5.47, 25.7),
    Row("E", "learned positions", {"model.positions": "learned"}, 4.92, 25.7),
    Row("big", "big", dict.fromkeys(WIDTHS, 1024) | _BIG, 4.33, 26.4, 213e6),
)
