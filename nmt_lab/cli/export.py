"""`nmt_lab export`: a finished run as a folder that needs no nmt_lab."""

from nmt_lab.cli import options
from nmt_lab.loading.options import Loading


def main(argv: list[str]) -> int:
    parser = options.parser_for(
        "export",
        "Write a run's model, its tokenizers and a model card into a new folder. CTranslate2 "
        "serves the one format; the other holds the plain weights.",
        "RUN --to ctranslate2 --out en-tr",
        "RUN --to ctranslate2 --quantization int8 --out en-tr-int8",
        "RUN --to safetensors --out weights",
    )
    add = parser.add_argument
    add("run", metavar="RUN", help="a finished run's folder")
    add("--to", choices=("ctranslate2", "safetensors"), required=True, help="the format")
    text = "a new or empty folder; default: RUN/ctranslate2-float32 and the like"
    add("--out", type=options.path, metavar="DIR", help=text)
    text = "int8, for CTranslate2, stores the matrices in a quarter of the space; default: float32"
    add("--quantization", choices=("float32", "int8"), default="float32", help=text)
    add("--weights", choices=("last", "best"), help="default: last")
    add("--trust-code", action="store_true", help="import and run the code that the config names")
    arguments = parser.parse_args(argv)
    to, quantization = arguments.to, arguments.quantization
    loading = Loading(**options.given(Loading, arguments), device="cpu")

    from nmt_lab.export.limits import require_exportable
    from nmt_lab.loading.consent import open_run
    from nmt_lab.runs import StoredRun
    from nmt_lab.staging import require_free

    require_exportable(StoredRun.open(arguments.run), to, quantization)
    run = open_run(arguments.run, loading)
    out = arguments.out or run.folder / f"{to}-{quantization}"
    require_free(out)

    from nmt_lab.export.card import Export
    from nmt_lab.export.folder import write_export
    from nmt_lab.loading.model import load_run

    write_export(load_run(run.folder, loading), Export(to, quantization, loading.weights), out)
    size = sum(path.stat().st_size for path in out.iterdir()) / 1e6
    options.print_lines(f"Wrote {out} ({size:,.1f} MB). Its README.md shows how to use it.")
    return 0
