"""`nmt_lab check-attention`: test an attention of your own before a study trusts it."""

import argparse

from multirun_designs.app import count, printable_line, text_table


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="nmt-lab check-attention",
        description="Test an attention for causality, padding, cached = uncached and more, at "
        "each site where the settings put it. It trains nothing.",
        epilog="Examples: check-attention my_package.MyAttention; check-attention "
        "model.cross_attention._target_=my_package.MyAttention +model.cross_attention.window=4",
    )
    parser.add_argument(
        "words", nargs="*", metavar="CLASS|KEY=VALUE", help="a CLASS serves all three sites"
    )
    words = parser.parse_args(argv).words
    typed = [word if "=" in word else f"model.attention._target_={word}" for word in words]

    # Here, so that --help does not wait for Hydra and torch.
    from nmt_lab.cli.overrides import as_typed
    from nmt_lab.cli.train import explained
    from nmt_lab.compose import compose
    from nmt_lab.model.checks import CHECKS, check_attention
    from nmt_lab.model.size import kv_bytes

    with explained(typed):
        config = compose([as_typed(word) for word in typed]).model
    verdicts = list(check_attention(config))
    marks = {(site, check): "FAILED" if fault else "ok" for site, check, fault in verdicts}
    sites = list(dict.fromkeys(verdict.site for verdict in verdicts))
    rows = [[check, *(marks.get((site, check), "not run") for site in sites)] for check in CHECKS]
    print(text_table([[", ".join(config.classes) or "Built-in attention", *sites], *rows]), "\n")
    failed = [verdict for verdict in verdicts if verdict.fault]
    for site, check, fault in failed:
        print(printable_line(f"{check}, in {site} attention: {fault}"))
    if failed:
        print(f"{count(len(failed), 'check')} failed.")
        return 1
    print(f"Every check passed. The KV cache takes {kv_bytes(config):,} bytes a token.")
    return 0
