"""`nmt_lab corpus`: what a run would read from some files, and what would become of it.

It prepares the corpus as a sweep does, so its figures are the sweep's, which then finds it cached.
"""

import argparse
import dataclasses
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from multirun_designs import UserError
from multirun_designs.app import warn

if TYPE_CHECKING:
    from nmt_lab.config import RunConfig
    from nmt_lab.data.config import DataConfig

OVERRIDE = re.compile(r"[+~]*[A-Za-z_][\w.-]*=")


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="nmt-lab corpus",
        description="Show what is read from parallel text, and what training would keep of it.",
        epilog="Examples: corpus tur.txt --pair en-tr | corpus table.csv "
        "data.read.encoding=cp1254 | corpus data=multi30k scale=paper",
    )
    parser.add_argument(
        "words",
        nargs="*",
        metavar="FILE | KEY=VALUE",
        help="files, stems of file pairs or patterns; and settings, as for a run",
    )
    parser.add_argument("--pair", help="source and target language, such as en-tr or eng-tur")
    parser.add_argument(
        "--tsv", action="store_true", help="print the pairs as read, before cleaning, one a line"
    )
    arguments = parser.parse_intermixed_args(argv)
    overrides = [w for w in arguments.words if OVERRIDE.match(w) and not Path(w).exists()]
    files = [word for word in arguments.words if word not in overrides]
    if not arguments.words:
        parser.error("name a file, or a corpus such as data=demo")
    if any(word.startswith("pair=") and "," in word for word in overrides):
        raise UserError("corpus shows one language pair at a time. Name one, as --pair en-tr.")

    if files and not any(word.startswith("data=") for word in overrides):
        overrides.insert(0, "data=files")
    config = _compose(overrides)
    pair = arguments.pair or config.pair
    data = dataclasses.replace(config.data, train=tuple(files)) if files else config.data
    if arguments.tsv:
        _print_pairs(data, pair)
        return 0

    from nmt_lab.data.prepare import prepare
    from nmt_lab.data.summary import summary

    others = [word for word in overrides if not word.startswith(("seq_len=", "train.seq_len="))]
    levels = [_compose([*others, f"seq_len={level}"]).train.seq_len for level in ("low", "high")]
    print(summary(prepare(data, pair), *levels))
    return 0


def _compose(overrides: list[str]) -> "RunConfig":
    from hydra.errors import HydraException
    from omegaconf.errors import OmegaConfBaseException

    from nmt_lab.cli.overrides import as_typed
    from nmt_lab.compose import compose

    try:
        return compose(list(map(as_typed, overrides)))
    except (HydraException, OmegaConfBaseException) as error:
        from nmt_lab.cli.train import explain

        raise UserError(explain(error)) from error


def _print_pairs(data: "DataConfig", pair: str) -> None:
    from nmt_lab.data.origin import origin_of

    origin = origin_of(data, pair)
    if origin.synthetic:
        print(origin.description, file=sys.stderr)
    for _, notes, pairs in origin.read("train"):
        sys.stdout.buffer.writelines(("\t".join(pair) + "\n").encode() for pair in pairs)
        sys.stdout.flush()
        for warning in notes.warnings:
            warn(warning)
