"""The tokens with which a sequence can still become a tree over exactly the input's words.

Every bracket holds a word and is closed by its own label, and there is always room left to finish.
So the search has no dead end, and no parse has to be repaired or left out of a score. The first
bracket spans the sentence: a small model would often close it early, and start another tree.
"""

import torch
from torch import Tensor

from nmt_lab.model.brackets import is_opening, parser_state
from nmt_lab.symbols import DEEPEST, EOS, WORD


def allowed(prefix: Tensor, words: Tensor, limits: Tensor, vocabulary: int) -> Tensor:
    """(B, T) ids from BOS on → (B, vocabulary), True for what may come next.

    Each row's sentence has `words`, and its tree at most `limits` tokens without EOS, or as many
    as its words. A row that has broken the rules already gets an answer without meaning.
    """
    placed, depth, opened = (each[:, 0] for each in parser_state(prefix, 1))
    left = words - placed
    room = limits - (prefix.size(1) - 1) - left - depth
    ids = torch.arange(vocabulary, device=prefix.device)
    may_open = (left > 0) & (room >= 2) & (depth < DEEPEST)
    may_close = (depth > (left > 0)) & ~is_opening(prefix[:, -1])
    closing = prefix.gather(1, opened[:, None]) + 1
    mask = (may_open[:, None] & is_opening(ids)) | (may_close[:, None] & (ids == closing))
    mask[:, WORD] = (left > 0) & ((depth > 0) | ~may_open)
    mask[:, EOS] = (left == 0) & (depth == 0)
    return mask
