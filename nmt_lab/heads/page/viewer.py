"""What the page's script needs to draw the maps."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nmt_lab.heads.maps import Maps
from nmt_lab.heads.names import KINDS

AXES = {
    "encoder": "Rows and columns are source tokens.",
    "decoder": "A row is the token last read, and the columns are those read so far.",
    "cross": "A row is the target token being predicted, and the columns are source tokens.",
}
LEVELS = 200
"""A weight is one byte, in halves of a percent."""


def viewer(sentences: Sequence[Maps], facts: Mapping[str, str]) -> dict[str, Any]:
    """`facts` has a line to show above a head's map, by the head's name."""
    script = Path(__file__).with_name("viewer.js").read_text(encoding="utf-8")
    heads = sentences[0].weights if sentences else ()
    return {
        "script": script,
        "script_hash": _base64(hashlib.sha256(script.encode()).digest()),
        "kinds": {kind: {"title": KINDS[kind], "axes": AXES[kind]} for kind in KINDS},
        "heads": [h._asdict() | {"name": str(h), "facts": facts.get(str(h), "")} for h in heads],
        "sentences": [_sentence(maps) for maps in sentences],
    }


def _sentence(maps: Maps) -> dict[str, Any]:
    return {
        "source": maps.source,
        "target": maps.target,
        "given": maps.given,
        "labels": {kind: maps.labels(kind) for kind in KINDS},
        "weights": {
            str(head): _base64((weights * LEVELS).round().astype(np.uint8).tobytes())
            for head, weights in maps.weights.items()
        },
    }


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
