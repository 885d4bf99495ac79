"""Which runs have heads that can be studied: those with a built-in attention somewhere."""

from pathlib import Path

from multirun_designs import UserError
from multirun_designs.app import listing
from nmt_lab.heads.names import KINDS
from nmt_lab.loading.consent import open_run
from nmt_lab.loading.options import Loading
from nmt_lab.runs import StoredRun


def open_for_heads(folder: str | Path, options: Loading) -> StoredRun:
    """Refuses before consent is asked, where consent would not help."""
    model = StoredRun.open(folder).config.model
    if all(map(model.own_attention, KINDS)):
        raise UserError(
            f"{folder} names {listing(model.classes)} as every attention, and only the built-in "
            "variants have heads that can be read or pruned."
        )
    return open_run(folder, options)
