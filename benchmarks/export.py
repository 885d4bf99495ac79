"""Export runs to CTranslate2, and translate each run's test set with the code in the model card.

Prints how many greedy translations equal ours, and BLEU for each engine and precision.
"""

import argparse
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path

from multirun_designs.console import text_table
from multirun_designs.errors import UserError
from nmt_lab.export.card import Export
from nmt_lab.export.folder import write_export
from nmt_lab.export.limits import CTRANSLATE2, require_exportable
from nmt_lab.inference.lines import LineTranslator
from nmt_lab.loading.model import LoadedRun
from nmt_lab.loading.options import Search
from nmt_lab.loading.text import own_text


def served(run: LoadedRun, quantization: str) -> Callable[[list[str], int], list[str]]:
    """The card's `translate`."""
    require_exportable(run, CTRANSLATE2, quantization)
    names: dict = {}
    with tempfile.TemporaryDirectory() as scratch:
        write_export(run, Export(CTRANSLATE2, quantization, "last"), folder := Path(scratch, "new"))
        (code,) = re.findall(r"(?s)```python\n(.*?)```", (folder / "README.md").read_text("utf-8"))
        with chdir(folder):
            exec(code, names)
    return names["translate"]


def measure(folder: Path) -> None:
    greedy, wide = (LineTranslator(folder, Search(beam=beam, device="cpu")) for beam in (1, None))
    text, beams = own_text(wide.run), (1, wide.decoding().beam)
    found = {"nmt_lab": [greedy.best(text.sources), wide.best(text.sources)]}
    for quantization in ("float32", "int8"):
        translate = served(wide.run, quantization)
        found[quantization] = [translate(text.sources, beam) for beam in beams]
    rows = [["", "Greedy, equal to ours", *(f"BLEU, beam {beam}" for beam in beams)]]
    for name, translations in found.items():
        equal = sum(a == b for a, b in zip(translations[0], found["nmt_lab"][0], strict=True))
        scores = (f"{text.scorer().score(lines)['bleu']:.2f}" for lines in translations)
        rows.append([name, f"{equal:,} of {len(text.sources):,}", *scores])
    print(folder.name, text_table(rows, right=range(1, 4)), "", sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.export", description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    try:
        for folder in parser.parse_args().runs:
            measure(folder)
    except UserError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
