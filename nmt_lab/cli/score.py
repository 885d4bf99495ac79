"""`nmt_lab score`: BLEU and chrF of a run, or of every run of a study, on any parallel text."""

import argparse
from dataclasses import asdict
from pathlib import Path

from multirun_designs.errors import UserError
from nmt_lab.cli import options
from nmt_lab.loading.options import LENGTHS


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="nmt-lab score",
        description="Translate parallel text, and score it as sacrebleu does. For a study, every "
        "finished run is scored, and the scores become responses of its report.",
        epilog="Examples: score RUN test.en test.tr | score STUDY flores200/ --name flores",
    )
    parser.add_argument("folder", metavar="RUN|STUDY", help="a finished run's folder, or a study's")
    options.add_text(parser)
    parser.add_argument(
        "--lengths",
        type=numbers,
        default=LENGTHS,
        metavar="N,N",
        help=f"the breakdown's bounds, in source words; default: {','.join(map(str, LENGTHS))}",
    )
    add = parser.add_argument_group("for a study").add_argument
    add("--name", help="the responses are NAME_bleu and NAME_chrf; default: from the files' names")
    add(
        "--replace", action="store_true", help="drop scores of that name from other text or options"
    )
    add("--pair", help="score the runs of this language pair alone")
    options.add_search(parser)
    arguments = parser.parse_intermixed_args(argv)

    from nmt_lab.runs import is_study

    if is_study(Path(arguments.folder).expanduser()):
        from nmt_lab.cli.score_study import score_study

        return score_study(arguments)
    return _score_run(arguments)


def numbers(typed: str) -> tuple[int, ...]:
    return tuple(map(int, typed.split(",")))


def _score_run(arguments: argparse.Namespace) -> int:
    from nmt_lab.data.languages import Pair
    from nmt_lab.inference.scores import LABELS, metrics, score
    from nmt_lab.loading.text import save_text, text_for, write_lines
    from nmt_lab.runs import StoredRun

    search, scoring = options.search_of(arguments), options.scoring_of(arguments)
    run = StoredRun.open(arguments.folder)
    if arguments.name or arguments.replace:
        raise UserError(f"--name and --replace are for a study, and {run.folder} is a run.")
    if arguments.pair and Pair.parse(arguments.pair) != Pair.parse(run.config.pair):
        raise UserError(f"{run.folder} translates {run.config.pair}, not {arguments.pair}.")
    text = text_for(run, arguments.files, arguments.split)
    metrics(scoring, [""])  # A mistyped option should not wait for the translations.
    options.warn_about([text])
    if arguments.save:
        save_text(text, arguments.save)

    from nmt_lab.inference.lines import LineTranslator, Remarks

    translator, remarks = LineTranslator(run.folder, search, arguments.device), Remarks("Pair")
    translations = translator.best(text.sources, remarks)
    options.warn(remarks)
    if arguments.save:
        write_lines(arguments.save / "hyp.txt", translations)
    scored = score(text, translations, scoring)
    if arguments.json:
        about = {"run": str(run.folder), "text": text.description}
        options.print_json(about | asdict(scored) | {"search": translator.settings})
        return 0

    rows = [["Source words", "Sentences", "BLEU", "chrF", "Length ratio"]]
    for label, each in (scored.by_length | {"all": scored}).items():
        ratio = "" if each.length_ratio is None else f"{each.length_ratio:.2f}"
        rows.append([label, f"{each.sentences:,}", f"{each.bleu:.2f}", f"{each.chrf:.2f}", ratio])
    options.print_lines(
        text.description,
        f"{run.folder}: {options.spoken(translator.settings)}",
        "",
        *(
            f"{label} {getattr(scored, name):6.2f}  {scored.signatures[name]}"
            for name, label in LABELS.items()
        ),
        "",
        options.table(rows),
    )
    return 0
