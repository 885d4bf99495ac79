"""`nmt_lab compare`: is one run better than another on a text, and on which sentences?"""

import argparse
import textwrap
from dataclasses import asdict
from typing import TYPE_CHECKING

from multirun_designs.errors import UserError
from nmt_lab.cli import options
from nmt_lab.loading.options import require_count

if TYPE_CHECKING:
    from nmt_lab.inference.comparison import Sentence, Test
    from nmt_lab.loading.text import ParallelText
    from nmt_lab.runs import StoredRun

ALPHA = 0.05
SEEDS = (
    "The test covers the choice of sentences, not the variation from seed to seed: two runs of "
    "one setting can differ significantly too. To compare settings, train a study with seed=1,2,3."
)


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="nmt-lab compare",
        description=f"Compare two runs by sacrebleu's paired bootstrap. {SEEDS}",
        epilog="Example: compare RUN_A RUN_B test.en test.tr",
    )
    parser.add_argument("runs", nargs=2, metavar="RUN", help="A, the baseline, and then B")
    options.add_text(parser)
    add = parser.add_argument
    add("--samples", type=int, default=1000, metavar="N", help="resamples; default: 1000")
    add("--show", type=int, default=3, metavar="N", help="sentences in favour of each; default: 3")
    options.add_search(parser)
    arguments = parser.parse_intermixed_args(argv)
    search, scoring = options.search_of(arguments), options.scoring_of(arguments)
    require_count("--samples", arguments.samples)
    if arguments.show < 0:
        raise UserError(f"--show must be 0 or more, not {arguments.show}.")

    from nmt_lab.inference.comparison import differing, paired_bootstrap
    from nmt_lab.inference.scores import metrics
    from nmt_lab.loading.text import save_text, write_lines
    from nmt_lab.runs import StoredRun

    runs = dict(zip("AB", map(StoredRun.open, arguments.runs), strict=True))
    text = _common_text(runs["A"], runs["B"], arguments)
    metrics(scoring, [""])  # A mistyped option should not wait for the translations.
    options.warn_about([text])
    if arguments.save:
        save_text(text, arguments.save)

    from nmt_lab.inference.lines import LineTranslator, Remarks

    translators = {
        k: LineTranslator(run.folder, search, arguments.device) for k, run in runs.items()
    }
    outputs = []
    for letter, translator in translators.items():
        remarks = Remarks("Pair")
        outputs.append(translator.best(text.sources, remarks))
        options.warn(f"{letter}: {remark}" for remark in remarks)
        if arguments.save:
            write_lines(arguments.save / f"{letter.lower()}.hyp.txt", outputs[-1])
    first, second = outputs
    tests = paired_bootstrap(text, first, second, scoring, arguments.samples)
    sentences = differing(text, first, second, scoring)
    better = {
        "A": [each for each in sentences if each.difference < 0],
        "B": [each for each in sentences if each.difference > 0],
    }
    shown = {letter: some[: arguments.show] for letter, some in better.items()}
    if arguments.json:
        options.print_json(
            {
                "runs": [str(run.folder) for run in runs.values()],
                "search": [translator.settings for translator in translators.values()],
                "text": text.description,
                "sentences": len(first),
                "differing": len(sentences),
                **{name: asdict(test) for name, test in tests.items()},
                "better": {letter: list(map(asdict, some)) for letter, some in shown.items()},
                "note": SEEDS,
            }
        )
        return 0

    options.print_lines(
        text.description,
        *(
            f"{k}  {run.folder}: {options.spoken(translators[k].settings)}"
            for k, run in runs.items()
        ),
        "",
        *_test_lines(tests),
        "",
        f"They translate {len(sentences):,} of {len(first):,} sentences differently. By chrF, A is "
        f"better on {len(better['A']):,} and B on {len(better['B']):,}.",
    )
    for letter, some in shown.items():
        if some:
            options.print_lines("", f"Most in favour of {letter}", *map(_sentence_lines, some))
    return 0


def _common_text(a: "StoredRun", b: "StoredRun", arguments: argparse.Namespace) -> "ParallelText":
    from nmt_lab.data.languages import Pair
    from nmt_lab.loading.text import own_text, text_for

    if Pair.parse(a.config.pair) != Pair.parse(b.config.pair):
        raise UserError(
            f"{a.folder} translates {a.config.pair} and {b.folder} {b.config.pair}. "
            "A paired test needs the same sentences."
        )
    text = text_for(a, arguments.files, arguments.split)
    differs = not arguments.files and a.digest != b.digest
    if differs and own_text(b, arguments.split).digest != text.digest:
        raise UserError(
            "The two runs were not scored on the same sentences. Name files that neither "
            "was trained on."
        )
    return text


def _test_lines(tests: "dict[str, Test]") -> list[str]:
    from nmt_lab.inference.scores import LABELS

    rows, verdicts = [["", "A", "B", "B - A", "p"]], []
    for name, test in tests.items():
        scores = [f"{s:.2f} ± {m:.2f}" for s, m in zip(test.scores, test.margins, strict=True)]
        rows.append([LABELS[name], *scores, f"{test.difference:+.2f}", f"{test.p:.4f}"])
        leader = "B" if test.difference > 0 else "A"
        verdict = f"{leader} is better" if test.p < ALPHA else "no difference is shown"
        verdicts.append(f"by {LABELS[name]}, {verdict}")
    return [
        options.table(rows),
        "",
        *(f"{LABELS[name]}  {test.signature}" for name, test in tests.items()),
        "",
        f"On this text, at p < {ALPHA}: {'; '.join(verdicts)}. ± is a score's 95% interval.",
        textwrap.fill(SEEDS, 100),
    ]


def _sentence_lines(sentence: "Sentence") -> str:
    rows = [(f"Pair {sentence.number}", sentence.source), ("reference", sentence.reference)]
    for letter, chrf, text in zip("AB", sentence.chrf, sentence.translations, strict=True):
        rows.append((f"{letter}, chrF {chrf:.0f}", text))
    return "".join(f"\n  {label:<12} {text}" for label, text in rows)
