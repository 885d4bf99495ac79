"""Attention maps: every head's weights on one sentence, with labels that are safe to show."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from multirun_designs import UserError
from multirun_designs.app import printable_line
from nmt_lab.data.tokenizer import SPECIALS, Tokenizer
from nmt_lab.decoding.config import DecodingConfig
from nmt_lab.decoding.translate import translate
from nmt_lab.heads.names import Head
from nmt_lab.heads.sample import Batch
from nmt_lab.heads.tracing import trace
from nmt_lab.loading.model import LoadedRun

LONGEST = 128
"""Tokens. A larger map cannot be read, and its size grows with the square."""


@dataclass(frozen=True, eq=False)
class Maps:
    source: str
    target: str
    given: bool
    """Whether the target was given, or is the model's own translation."""
    source_tokens: list[str]
    """With EOS."""
    target_tokens: list[str]
    """With BOS and EOS."""
    weights: dict[Head, np.ndarray]
    """A row for each query, and a column for each key."""

    def labels(self, kind: str) -> tuple[list[str], list[str]]:
        """Of the rows and the columns.

        A decoder position reads one token and predicts the next. Self-attention names it by the
        first, so that its diagonal is the same token; cross-attention by the second, so that it
        reads as an alignment.
        """
        read, predicted = self.target_tokens[:-1], self.target_tokens[1:]
        rows = {"encoder": self.source_tokens, "decoder": read, "cross": predicted}[kind]
        return rows, read if kind == "decoder" else self.source_tokens

    def table(self) -> pd.DataFrame:
        """A row for each head, query and key that it can see."""
        parts = []
        for head, weights in self.weights.items():
            rows, columns = (np.array(each, dtype=object) for each in self.labels(head.kind))
            seen = np.ones_like(weights)
            row, column = (np.tril(seen) if head.kind == "decoder" else seen).nonzero()
            cells = {"from_position": row + 1, "from_token": rows[row]}
            cells |= {"to_position": column + 1, "to_token": columns[column]}
            cells |= {"weight": weights[row, column].astype(float).round(6)}
            parts.append(pd.DataFrame({"head": str(head), **cells}))
        return pd.concat(parts, ignore_index=True)


def maps(run: LoadedRun, decoding: DecodingConfig, source: str, target: str | None = None) -> Maps:
    """With teacher forcing on `target`, or else on the model's own translation."""
    model, tokenizers = run.model, (run.source_tokenizer, run.target_tokenizer)
    source_ids, given = _ids(tokenizers[0], source), target is not None
    if target is None:
        target_ids = translate(model, [source_ids], decoding)[0].tokens
        (target,) = tokenizers[1].decode([target_ids], [source])
    else:
        target_ids = _ids(tokenizers[1], target)
    batch = Batch.of([source_ids], [target_ids], run.device)
    weights = {
        head: own.cpu().numpy()
        for each in trace(model, batch)
        for head, own in zip(each.site.heads, each.weights[0], strict=True)
    }
    source_tokens, target_tokens = map(token_labels, tokenizers, (ids[0].tolist() for ids in batch))
    source, target = printable_line(source), printable_line(target)
    return Maps(source, target, given, source_tokens, target_tokens, weights)


def token_labels(tokenizer: Tokenizer, ids: list[int]) -> list[str]:
    """The tokens that share one character each show it, with their number: ç¹ ç²."""
    labels: list[str] = []
    while (start := len(labels)) < len(ids):
        ends = range(start + 1, min(start + 9, len(ids)) + 1)
        texts = ((end, tokenizer.bpe.decode(ids[start:end])) for end in ends)
        whole = ((end, text) for end, text in texts if "\ufffd" not in text)
        end, text = next(whole, (start + 1, tokenizer.pieces(ids[start : start + 1])[0]))
        marks = "¹²³⁴⁵⁶⁷⁸⁹"[: end - start] if end - start > 1 else [""]
        labels += [SPECIALS.get(ids[start], printable_line(text)) + mark for mark in marks]
    return labels


def _ids(tokenizer: Tokenizer, text: str) -> list[int]:
    (ids,) = tokenizer.encode([text])
    if not ids:
        raise UserError("An empty sentence has no attention to show.")
    if len(ids) > LONGEST:
        raise UserError(
            f"“{text[:40]}…” has {len(ids):,} tokens, and a map shows at most {LONGEST}. "
            "Give one sentence at a time."
        )
    return ids
