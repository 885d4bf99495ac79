"""`nmt-lab` and `python -m nmt_lab`. A command's module loads only when it is chosen."""

import atexit
import gc
import sys
from functools import partial
from importlib import import_module

from multirun_designs import UserError
from multirun_designs.app import exit_status

COMMANDS = {
    "check": ("[KEY=VALUE ...]", "try this node, and project a study's cost"),
    "status": ("STUDY", "what is done, running, failed and left"),
    "report": ("STUDY|TABLE...", "write the report again, or join saved tables"),
    "paper": ("STUDY|TABLE...", "figures, LaTeX tables and methods to hand in"),
    "sync": ("STUDY", "send W&B the runs that it lacks"),
    "dashboard": ("STUDY", "save a W&B workspace and report that compare its runs"),
    "translate": ("RUN [FILE]", "standard input or a file, line for line"),
    "parse": ("RUN [FILE]", "sentences in, a tree a line out"),
    "evalb": ("GOLD PARSED", "recall, precision and F1 of trees"),
    "score": ("RUN|STUDY [FILE...]", "BLEU and chrF on any parallel text, or F1 on trees"),
    "compare": ("RUN RUN [FILE...]", "a paired significance test"),
    "heads": ("RUN|STUDY", "a page on what its attention heads do"),
    "prune": ("RUN", "a smaller run, without the heads it can spare"),
    "export": ("RUN --to FORMAT", "a folder for CTranslate2, or safetensors"),
    "check-attention": ("CLASS", "test an attention of your own"),
    "corpus": ("FILE... --pair en-tr", "what is read from your files"),
}

HELP = """\
Train Transformer translation models in a designed experiment, and learn which choices matter.

Usage:
  python -m nmt_lab -m design=frac16 [KEY=VALUE ...]   a study; the same command finishes it
  python -m nmt_lab [KEY=VALUE ...]                    one run
  python -m nmt_lab COMMAND [--help]

Commands:
{commands}

Settings:
  design=frac16|half32|full64     16, 32 or 64 runs of the six factors
  design=modern16                 six choices of today's Transformers in 16 runs
  scale=smoke|laptop|paper        the factors' levels and the training budget
  experiment=turkish|multi30k|wmt14_base|wmt14_big|table3|kv_budget|craft|wsj
  model=base|big|mini             the original Transformer, and a small copy of it
  data=demo|tatoeba|opus|multi30k|wmt14
  data=files data.train=PATH [data.valid=PATH data.test=PATH]
  data=treebank data.train=PATH   parse into trees; data=demo_trees generates some
  pair=en-tr,fr-tr  seed=1,2      comma lists cross the design
  key_dim=low|high                also src_embed, tgt_embed, value_dim, heads and seq_len
  eval.heads=true                 attention entropy, used ranks and prunable share as responses
  trainer.devices=2               DDP
  hydra/launcher=slurm            a job array, set up in slurm.yaml; or slurm_4xa100
  study.dir=DIR                   by default studies/<data>-<scale>
  dry_run=true                    print the plan and stop
  --cfg job                       print every setting and stop

Examples:
  python -m nmt_lab -m design=frac16 scale=smoke
  python -m nmt_lab -m design=frac16 data=files data.train=tur.tsv pair=en-tr seed=1,2
  python -m nmt_lab -m design=frac16 design.separate=key_dim:heads
  python -m nmt_lab -m model.key_dim=8,16,32,64 seed=1,2
  python -m nmt_lab key_dim=high model.value_dim=24
"""


def main(argv: list[str] | None = None) -> int:
    return exit_status(partial(_dispatch, sys.argv[1:] if argv is None else argv))


def _dispatch(argv: list[str]) -> int:
    first = argv[0] if argv else "-"
    if first in COMMANDS:
        return int(import_module(f"nmt_lab.cli.{first.replace('-', '_')}").main(argv[1:]))
    if first == "help" or {"-h", "--help"} & set(argv):
        lines = [f"  {f'{name} {use}':<31} {what}" for name, (use, what) in COMMANDS.items()]
        print(HELP.format(commands="\n".join(lines)), end="")
        return 0
    if first == "--version":
        print(f"nmt-lab {import_module('importlib.metadata').version('nmt-lab')}")
        return 0
    if "=" not in first and not first.startswith(("-", "~")):
        raise UserError(
            f"{first} is neither a command ({', '.join(COMMANDS)}) nor a KEY=VALUE. See --help."
        )
    _collect_seldom()
    return int(import_module("nmt_lab.cli.train").main(argv))


def _collect_seldom() -> None:
    """Imports, a corpus and figures make many objects and little garbage.

    At Python's usual pace, collecting takes a fifth of a sweep's own time, and more at its exit.
    """
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
