"""Which way a response is better, where its name settles that.

Every word of the name must be known. `valid_acc` is to be raised, but `acc_gap`, `bleu_std` and
`neg_log_loss` have no direction: a wrong one would name the worst setting as the best.
"""

import re
from typing import Literal

from multirun_designs.spec import Response

_WORDS: dict[Literal["max", "min"], str] = {
    "max": "acc accuracy auc auroc bertscore bleu bleurt chrf comet f1 meteor precision r2 recall "
    "reward rouge rougel sacrebleu spbleu throughput yield",
    "min": "bpb bpc cer cost err error latency loss mae mse nll perplexity ppl rmse runtime "
    "seconds ter wer",
}
_NEUTRAL = (
    "absolute average avg best dev eval final last mean metric metrics rate root s score squared "
    "test token top top1 top5 total train training val valid validation word"
)


def response_named(name: str) -> Response:
    words = set(re.findall(r"[^\W\d_][^\W_]*", name.lower())).difference(_NEUTRAL.split())
    goals = (goal for goal, known in _WORDS.items() if words and words.issubset(known.split()))
    return Response(name=name, goal=next(goals, "none"))
