"""`nmt_lab check`: plan a sweep as the sweeper would, and try it without writing a study."""

import argparse

from multirun_designs import UserError


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="nmt-lab check",
        description="Train a sweep's smallest and largest configuration for a few updates on this "
        "node's devices, and project the study's hours, memory and disk. It writes no study.",
        epilog="Example: check design=frac16 scale=paper data=tatoeba trainer.devices=4",
    )
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="as for the sweep")
    parser.add_argument("-m", "--multirun", action="store_true", help="accepted, and not needed")
    typed = parser.parse_intermixed_args(argv).overrides
    for word in typed:
        if "=" not in word and not word.startswith("~"):
            raise UserError(f"{word} is not a KEY=VALUE. check takes a sweep's arguments.")

    # Here, so that --help does not wait for Hydra and the corpus readers.
    from multirun_designs.app import forecast, workers
    from nmt_lab.app import Translation
    from nmt_lab.cli.overrides import as_typed
    from nmt_lab.cli.train import explained
    from nmt_lab.compose import CONF
    from nmt_lab.study.check import check

    workers.start_server(["nmt_lab.study.trial", "torch._dynamo"], threads=1)
    try:
        with explained(typed):
            study = forecast(CONF, "config", [as_typed(word) for word in typed], Translation())
        check(study)
    finally:
        workers.stop_server()
    return 0
