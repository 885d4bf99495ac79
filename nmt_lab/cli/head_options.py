"""The options that `heads` and `prune` share."""

import argparse
from dataclasses import fields
from typing import Any

from nmt_lab.heads.options import Options


def add_options(parser: argparse.ArgumentParser, *, limit: object, beam: object) -> None:
    """`limit` and `beam` are the defaults, as the help should name them."""
    add = parser.add_argument_group("scoring").add_argument
    add(
        "--tolerance",
        type=float,
        metavar="BLEU",
        help=f"the fall on validation before which pruning stops; default: {Options.tolerance:g}",
    )
    for name, use in (("valid", "choose"), ("test", "score")):
        text = f"parallel text to {use} on, as for `score`; default: the run's own"
        add(f"--{name}", nargs="+", metavar="FILE", help=text)
    add("--limit", type=int, metavar="N", help=f"score at most N pairs of each; default: {limit}")
    add("--beam", type=int, metavar="N", help=f"1 is greedy search; default: {beam}")
    add("--draws", type=int, metavar="N", help=f"random orders; default: {Options.draws}")
    text = "order heads by the importance normalised by layer, as Michel et al. do"
    add("--normalised", action="store_const", const=True, help=text)
    add("--weights", choices=("last", "best"), help="default: last")
    add("--device", help="cpu, cuda or cuda:N; default: a GPU if there is one")


def options_of(arguments: argparse.Namespace) -> dict[str, Any]:
    """Those that were given, checked before torch loads."""
    values = {field.name: getattr(arguments, field.name, None) for field in fields(Options)}
    given = {name: value for name, value in values.items() if value is not None}
    Options(**given)
    return given
