"""One W&B run that carries a study's results, effects and plots.

The page itself stays at home, since it quotes sentences of the corpus.
"""

import base64
import json
from pathlib import Path
from typing import Any

import pandas as pd
import wandb

from multirun_designs import Analysis
from multirun_designs.app import (
    findings,
    flat_effects,
    is_main,
    rows_of,
    with_notes,
    without_folders,
    written_figures,
)
from nmt_lab.config import LoggerConfig
from nmt_lab.training.tracking import Copy, kind_of, send
from nmt_lab.training.wandb_client import forgiving


def log_summary(
    logger: LoggerConfig, folder: Path, table: pd.DataFrame, analysis: Analysis
) -> None:
    with forgiving():
        send(logger, folder, summary_copy(folder, table, analysis))


def summary_copy(folder: Path, table: pd.DataFrame, analysis: Analysis) -> Copy:
    spec, study, told = analysis.spec, folder.resolve().name, findings(analysis)
    if "cause" in table:
        table = table.assign(cause=table["cause"].map(kind_of, na_action="ignore"))
    sentences = pd.DataFrame({"finding": [told.lead, *map(str, told.found + told.rest)]})
    tables = {"results": table, "effects": flat_effects(analysis), "findings": sentences}
    media: dict[str, Any] = {
        name: wandb.Table(**without_folders(_cells(with_notes(rows, spec.notes))))
        for name, rows in tables.items()
    }
    for path in written_figures(folder):
        source = f"data:image/svg+xml;base64,{base64.b64encode(path.read_bytes()).decode()}"
        image = f'<img src="{source}" style="max-width: 100%">'
        media[f"plots/{path.stem}"] = wandb.Html(image, inject=False, data_is_not_path=True)
    details = {"name": f"{study}-summary", "group": study, "job_type": "summary"}
    return Copy(
        details=details | {"notes": " ".join(spec.notes) or None},
        media=media,
        summary=without_folders(_headline(analysis)),
    )


def _cells(table: pd.DataFrame) -> dict[str, Any]:
    """Plain values, with None for what is missing, as W&B's typed columns want them."""
    plain = json.loads(table.to_json(orient="split", index=False, double_precision=15))
    return {"columns": plain["columns"], "data": plain["data"], "allow_mixed_types": True}


def _headline(analysis: Analysis) -> dict[str, Any]:
    effects = rows_of(analysis.effects, analysis.primary)
    sizes = {
        "/".join(filter(None, ("effect", row.group, row.label))): row.effect
        for row in effects[is_main(effects)].itertuples()
    }
    return {"primary_response": analysis.primary} | sizes
