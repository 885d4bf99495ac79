"""A run's BLEU on Multi30k, English to German, as published scores are computed, and by sacreBLEU.

The corpus's tokenised release was lower-cased, and then normalised and tokenised by Moses, in that
order. The same is done to the translations, and BLEU counts the tokens between spaces.
"""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path

from sacrebleu.metrics import BLEU
from sacremoses import MosesPunctNormalizer, MosesTokenizer

from multirun_designs.errors import UserError
from nmt_lab.cli import options
from nmt_lab.data.languages import Pair
from nmt_lab.loading.options import Search
from nmt_lab.loading.text import text_for
from nmt_lab.runs import StoredRun

PAIR = Pair.parse("en-de")
STEMS = {"valid": "val", "test": "test_2016_flickr"}


def tokenised(lines: Iterable[str]) -> list[str]:
    normaliser, tokeniser = MosesPunctNormalizer("de"), MosesTokenizer("de")
    return [tokeniser.tokenize(normaliser.normalize(s.lower()), return_str=True) for s in lines]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.multi30k", description=__doc__)
    add = parser.add_argument
    add("run", metavar="RUN", help="a finished en-de run's folder")
    add("--corpus", type=Path, required=True, metavar="DIR", help="Multi30k's raw files")
    add("--split", choices=STEMS, default="valid", help="default: valid, on which one may tune")
    options.add_search(parser)
    arguments = parser.parse_args(argv)
    run, stem = StoredRun.open(arguments.run), STEMS[arguments.split]
    if Pair.parse(run.config.pair) != PAIR:
        raise UserError(f"{run.folder} translates {run.config.pair}, not {PAIR}.")
    text = text_for(run, [str(arguments.corpus / stem)])
    if ".tok." in text.description:
        raise UserError(f"{arguments.corpus} lacks the raw {stem}.en and {stem}.de.")
    references = tokenised(text.references)
    released = arguments.corpus / f"{stem}.lc.norm.tok.de"
    if released.exists() and released.read_text(encoding="utf-8").splitlines() != references:
        raise UserError(f"Tokenising the raw references does not give {released}.")

    from nmt_lab.inference.lines import LineTranslator

    translator = LineTranslator(run.folder, options.chosen(Search, arguments))
    translations = translator.best(text.sources)
    bleu = BLEU(tokenize="none", smooth_method="none", force=True)
    published = bleu.corpus_score(tokenised(translations), [references])
    scorer = text.scorer()
    plain, signatures = scorer.score(translations), scorer.signatures()
    options.print_lines(
        f"{text.description}: {len(translations):,} sentences",
        f"{run.folder}: {options.spoken(translator.settings)}",
        f"Lower-cased and tokenised  {published.score:5.2f}  {published.format().split(' ', 3)[3]}",
        f"sacreBLEU                  {plain['bleu']:5.2f}  {signatures['bleu']}",
        f"chrF                       {plain['chrf']:5.2f}  {signatures['chrf']}",
    )


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        sys.exit(f"Error: {error}")
