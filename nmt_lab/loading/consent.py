"""A run's folder is data, and opening it executes nothing, unless the user says that it may."""

from pathlib import Path

from multirun_designs import UserError
from multirun_designs.app import listing
from nmt_lab.loading.options import Loading
from nmt_lab.runs import StoredRun


def open_run(folder: str | Path, options: Loading) -> StoredRun:
    """A run whose model may be built. Building it imports and calls the classes that it names."""
    run = StoredRun.open(folder)
    if (classes := run.config.model.classes) and options.trust_code is not True:
        raise UserError(
            f"{run.folder} names {listing(classes)} as its attention, and loading it would import "
            "and run that code. If you trust it, add --trust-code, or trust_code=True in Python."
        )
    return run
