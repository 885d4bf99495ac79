"""Try nmt_lab on this machine's GPUs, in under ten minutes and without a network.

Every part is tried whatever the others do, and one file holds all the results.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.acceptance import wheels
from benchmarks.acceptance.parts import PARTS


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.acceptance", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"only these: {', '.join(PARTS)}")
    parser.add_argument("--out", type=Path, default=Path("gpu-result.json"), metavar="FILE")
    parser.add_argument("--minutes", type=float, default=9, help="in all; scales every limit")
    parser.add_argument("--rehearse", action="store_true", help="on the CPU, with tiny runs")
    options = parser.parse_args()
    if unknown := [name for name in options.parts if name not in PARTS]:
        parser.error(f"there is no part {unknown[0]}: choose from {', '.join(PARTS)}")
    if not options.minutes > 0:
        parser.error("--minutes must be above 0")
    if options.out.is_dir() or not os.access(options.out.parent, os.W_OK):
        parser.error(f"{options.out} cannot be written: name a file in a folder that exists")

    with tempfile.TemporaryDirectory(prefix="nmt-lab-", ignore_cleanup_errors=True) as scratch:
        missing = wheels.supply(Path(scratch, "packages"))
        if missing:
            print(
                f"{sys.executable} lacks {', '.join(missing)}. Run `make setup` first, or bring "
                "the packages along with `make wheels`.",
                file=sys.stderr,
            )
        try:  # only now can it be imported
            from benchmarks.acceptance.runner import Acceptance
        except ImportError:
            if missing:
                return 2
            raise
        acceptance = Acceptance(Path(scratch), options.out, options.minutes, options.rehearse)
        return acceptance.run(options.parts or list(PARTS), missing)


if __name__ == "__main__":
    sys.exit(main())
