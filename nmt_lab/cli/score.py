"""`nmt_lab score`: the scores of a run, or of every run of a study, on any parallel text."""

import argparse

from multirun_designs import UserError
from nmt_lab.cli import options
from nmt_lab.loading.options import LENGTHS, Scoring, Search


def main(argv: list[str]) -> int:
    parser = options.parser_for(
        "score",
        "Translate parallel text and score it as sacrebleu does, or parse a treebank and score "
        "it as EVALB does. For a study, every finished run is scored, and the scores become "
        "responses of its report.",
        "RUN test.en test.tr --metrics ter",
        "STUDY flores200/ --name flores --by-length",
    )
    add = parser.add_argument
    add("folder", type=options.path, metavar="RUN|STUDY", help="a finished run, or a study")
    options.add_text(parser)
    text = f"the breakdown's bounds, in source words; default: {','.join(map(str, LENGTHS))}"
    add("--lengths", type=numbers, metavar="N,N", help=text)
    add = parser.add_argument_group("for a study").add_argument
    add("--name", help="the responses are NAME_bleu and NAME_chrf; default: from the files' names")
    add("--replace", action="store_true", help="drop that name's scores of other text or options")
    add("--pair", help="score the runs of this language pair alone")
    text = "split the effects on METRIC by sentence length; default: chrf, or f1"
    add("--by-length", nargs="?", const=True, metavar="METRIC", help=text)
    options.add_search(parser)
    arguments = parser.parse_intermixed_args(argv)
    search, scoring = options.chosen(Search, arguments), options.chosen(Scoring, arguments)

    from nmt_lab.runs import is_study

    if is_study(arguments.folder):
        from nmt_lab.cli.score_study import score_study

        return score_study(arguments, search, scoring)
    return _score_run(arguments, search, scoring)


def numbers(typed: str) -> tuple[int, ...]:
    return tuple(map(int, options.words(typed)))


def _score_run(arguments: argparse.Namespace, search: Search, scoring: Scoring) -> int:
    from nmt_lab.data.languages import Pair
    from nmt_lab.inference.saving import Saver
    from nmt_lab.inference.scores import Scored, metrics_for, scorer_for
    from nmt_lab.loading.consent import open_run
    from nmt_lab.loading.overlap import told, trained_rows
    from nmt_lab.loading.text import text_for

    run = open_run(arguments.folder, search)
    if arguments.name or arguments.replace or arguments.by_length:
        raise UserError(
            f"--name, --replace and --by-length are for a study, and {run.folder} is a run."
        )
    if arguments.pair and Pair.parse(arguments.pair) != Pair.parse(run.config.pair):
        raise UserError(f"{run.folder} translates {run.config.pair}, not {arguments.pair}.")
    text, names = text_for(run, arguments.files, arguments.split), metrics_for([run], scoring)
    scorer, saver = (
        scorer_for(text, names, scoring),
        Saver("score", arguments.save, arguments.force),
    )
    options.warn_about([text])
    saver.begin(text, "hyp.txt")
    trained = trained_rows(run, text)

    from nmt_lab.inference.lines import translator_for

    translator = translator_for(run.folder, search, "Pair")
    scored = Scored(text, scorer, translator.best(text.sources))
    options.warn(translator.remarks.told())
    saver.write("hyp.txt", scored.translations)
    whole, unseen = scored.summary(range(len(text)), scoring.lengths), scored.unseen(trained)
    if arguments.json:
        about = {"run": str(run.folder), "text": text.description}
        check = {"trained_on": None if trained is None else len(trained), "unseen": unseen}
        options.print_json(about | whole | check | {"search": translator.settings})
        return 0

    parts = whole["by_length"] | {"all": whole}
    parts |= {"not trained on": unseen} if trained and unseen else {}
    labels = {name: metric.label for name, metric in scorer.entries.items()}
    rows = [["Source words", "Sentences", *labels.values(), "Length ratio"]]
    for part, each in parts.items():
        values = ("" if each[n] is None else f"{each[n]:.2f}" for n in (*labels, "length_ratio"))
        rows.append([part, f"{each['sentences']:,}", *values])
    width = max(map(len, labels.values()))
    flatters = "That flatters every score that counts them." if trained else ""
    options.print_lines(
        text.description,
        f"{run.folder}: {options.spoken(translator.settings)}",
        options.paragraph(told("the run", trained, text), flatters),
        "",
        *(f"{labels[n]:{width}} {whole[n]:6.2f}  {whole['signatures'][n]}" for n in labels),
        "",
        options.table(rows),
    )
    return 0
