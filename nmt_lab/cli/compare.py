"""`nmt_lab compare`: is one run better than another on a text, and on which sentences?"""

from dataclasses import asdict
from typing import TYPE_CHECKING

from multirun_designs import UserError
from multirun_designs.app import text_table
from nmt_lab.cli import options
from nmt_lab.loading.options import Scoring, Search, require_count

if TYPE_CHECKING:
    from nmt_lab.inference.comparison import Sentence, Test
    from nmt_lab.metrics import Metric

ALPHA = 0.05
SEEDS = (
    "The test covers the choice of sentences, not the variation from seed to seed: two runs of "
    "one setting can differ significantly too. To compare settings, train a study with seed=1,2,3."
)


def main(argv: list[str]) -> int:
    about = f"Compare two runs by sacrebleu's paired bootstrap. {SEEDS}"
    parser = options.parser_for("compare", about, "RUN_A RUN_B test.en test.tr")
    parser.add_argument("runs", nargs=2, metavar="RUN", help="A, the baseline, and then B")
    options.add_text(parser)
    add = parser.add_argument
    add("--samples", type=int, default=1000, metavar="N", help="resamples; default: 1000")
    add("--show", type=int, default=3, metavar="N", help="sentences in favour of each; default: 3")
    options.add_search(parser)
    arguments = parser.parse_intermixed_args(argv)
    search, scoring = options.chosen(Search, arguments), options.chosen(Scoring, arguments)
    require_count("--samples", arguments.samples)
    if arguments.show < 0:
        raise UserError(f"--show must be 0 or more, not {arguments.show}.")

    from nmt_lab.inference.comparison import common_text, differing, paired_bootstrap
    from nmt_lab.inference.saving import Saver
    from nmt_lab.inference.scores import Scored, metrics_for, scorer_for
    from nmt_lab.loading.consent import open_run
    from nmt_lab.loading.overlap import told, trained_rows, unseen_rows

    runs = {k: open_run(folder, search) for k, folder in zip("AB", arguments.runs, strict=True)}
    text = common_text(runs["A"], runs["B"], arguments.files, arguments.split)
    scorer = scorer_for(text, metrics_for(runs.values(), scoring), scoring)
    options.warn_about([text])
    trained = {letter: trained_rows(run, text) for letter, run in runs.items()}
    rows = unseen_rows(text, trained.values())
    saver, left_out = Saver("compare", arguments.save, arguments.force), len(text) - len(rows)
    saver.begin(text.part(rows), "a.hyp.txt", "b.hyp.txt")

    from nmt_lab.inference.lines import translator_for

    translators = {k: translator_for(run.folder, search, f"{k}: Pair") for k, run in runs.items()}
    both = []
    for letter, translator in translators.items():
        both.append(Scored(text, scorer, translator.best(text.sources)))
        options.warn(translator.remarks.told())
        saver.write(f"{letter.lower()}.hyp.txt", [both[-1].translations[row] for row in rows])
    tests, sentences = paired_bootstrap(both, rows, arguments.samples), differing(both, rows)
    better = {
        "A": [each for each in sentences if each.difference < 0],
        "B": [each for each in sentences if each.difference > 0],
    }
    shown = {letter: some[: arguments.show] for letter, some in better.items()}
    primary = scorer.entries[text.task.primary]
    if arguments.json:
        options.print_json(
            {
                "runs": [str(run.folder) for run in runs.values()],
                "search": [translator.settings for translator in translators.values()],
                "text": text.description,
                "sentences": len(rows),
                "trained_on": [None if own is None else len(own) for own in trained.values()],
                "left_out": left_out,
                "differing": len(sentences),
                **{name: asdict(test) for name, test in tests.items()},
                "better": {k: [_fields(s, primary) for s in some] for k, some in shown.items()},
                "note": SEEDS,
            }
        )
        return 0

    checks = [told(letter, own, text) for letter, own in trained.items()]
    checks += [f"What either trained on is left out, and {len(rows):,} remain."] if left_out else []
    options.print_lines(
        text.description,
        *(
            f"{k}  {run.folder}: {options.spoken(translators[k].settings)}"
            for k, run in runs.items()
        ),
        options.paragraph(*checks),
        "",
        *_test_lines(tests, scorer.entries),
        "",
        f"They {text.task.command} {len(sentences):,} of {len(rows):,} sentences differently. By "
        f"{primary.label}, A is better on {len(better['A']):,} and B on {len(better['B']):,}.",
    )
    for letter, some in shown.items():
        if some:
            lines = (_sentence_lines(sentence, primary) for sentence in some)
            options.print_lines("", f"Most in favour of {letter}", *lines)
    return 0


def _test_lines(tests: "dict[str, Test]", metrics: "dict[str, Metric]") -> list[str]:
    rows, verdicts = [["", "A", "B", "B - A", "p"]], []
    for name, test in tests.items():
        scores = [f"{s:.2f} ± {m:.2f}" for s, m in zip(test.scores, test.margins, strict=True)]
        rows.append([metrics[name].label, *scores, f"{test.difference:+.2f}", f"{test.p:.4f}"])
        goal = metrics[name].goal
        leader = "B" if (test.difference > 0) == (goal != "min") else "A"
        verdict = f"{leader} is {'higher' if goal == 'none' else 'better'}"
        verdict = verdict if test.p < ALPHA else "no difference is shown"
        verdicts.append(f"by {metrics[name].label}, {verdict}")
    return [
        options.table(rows),
        "",
        text_table([[metrics[name].label, test.signature] for name, test in tests.items()]),
        "",
        f"On this text, at p < {ALPHA}: {'; '.join(verdicts)}. ± is a score's 95% interval.",
        options.paragraph(SEEDS),
    ]


def _fields(sentence: "Sentence", metric: "Metric") -> dict[str, object]:
    return {metric.name if key == "scores" else key: v for key, v in asdict(sentence).items()}


def _sentence_lines(sentence: "Sentence", metric: "Metric") -> str:
    rows = [(f"Pair {sentence.number}", sentence.source), ("reference", sentence.reference)]
    for letter, score, text in zip("AB", sentence.scores, sentence.translations, strict=True):
        rows.append((f"{letter}, {metric.label} {score:.0f}", text))
    return "".join(f"\n  {label:<12} {text}" for label, text in rows)
