"""Gather the wheels that `make test-gpu` lacks on a machine without a network.

They go into .wheels/, at the versions installed here. What that machine has is used as it is,
torch above all. Unpacking them there needs only pip, and changes no environment.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib import invalidate_caches, metadata
from pathlib import Path

from benchmarks.acceptance.parts import ROOT

FOLDER = ROOT / ".wheels"
OF_THE_TESTS = ("pytest", "x-transformers")
PIP = (sys.executable, "-m", "pip")


def requirements() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    return [*project["dependencies"], *OF_THE_TESTS]


def supply(target: Path) -> list[str]:
    """Make the wheels importable, if any package is missing. Returns those that still are."""
    if _missing() and (wheels := sorted(FOLDER.glob("*.whl"))):
        offline = ("--quiet", "--no-index", "--no-deps", "--disable-pip-version-check")
        subprocess.run([*PIP, "install", *offline, "--target", target, *wheels])
        sys.path.insert(0, str(target))
        paths = filter(None, [str(target), os.environ.get("PYTHONPATH")])
        os.environ["PYTHONPATH"] = os.pathsep.join(paths)
        invalidate_caches()
    return _missing()


def _missing() -> list[str]:
    names = (re.split(r"[^\w.-]", line)[0] for line in requirements())
    return [name for name in names if not any(metadata.distributions(name=name))]


def lacking(listing: str, python: str) -> list[metadata.Distribution]:
    """What a machine with this `pip list` lacks, or has in an unfit version. Without extras."""
    from packaging.requirements import Requirement  # which that machine may lack too
    from packaging.utils import canonicalize_name

    lines = re.findall(r"^([A-Za-z][\w.-]*)(?:(?:==| +)(\d\S*))?", listing, re.MULTILINE)
    has = {canonicalize_name(name): version for name, version in lines}
    there = {"python_version": python, "python_full_version": f"{python}.0", "extra": ""}
    found, wanted = {}, list(map(Requirement, requirements()))
    for each in wanted:
        name = canonicalize_name(each.name)
        fits = name in has and (not has[name] or each.specifier.contains(has[name], True))
        if not fits and name not in found and (not each.marker or each.marker.evaluate(there)):
            found[name] = metadata.distribution(name)
            wanted += map(Requirement, found[name].requires or ())
    return [found[name] for name in sorted(found)]


def main() -> None:
    parser = argparse.ArgumentParser("make wheels ARGS=…", description=__doc__)
    parser.add_argument("has", type=Path, help="a file with that machine's `pip list`, or names")
    parser.add_argument("--python", required=True, metavar="3.12", help="its version of Python")
    parser.add_argument("--machine", default="x86_64", help="its `uname -m`")
    options = parser.parse_args()
    if not re.fullmatch(r"3\.\d+", options.python):
        parser.error("give --python as in 3.12")
    try:
        packages = lacking(options.has.read_text("utf-8-sig"), options.python)
    except (OSError, UnicodeError, metadata.PackageNotFoundError) as error:
        parser.error(str(error))
    if any(package.name == "torch" for package in packages):
        parser.error(f"{options.has} names no torch that will do, and its wheel is too large")

    # Some packages of plain Python are published without a wheel, and have to be built.
    pure = [each for each in packages if "-none-any" in (each.read_text("WHEEL") or "")]
    systems = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, 32))]
    download = ["download", "--only-binary=:all:", f"--python-version={options.python}"]
    download += [f"--platform={system}_{options.machine}" for system in systems]
    shutil.rmtree(FOLDER, ignore_errors=True)
    for command, some in (
        (["wheel", f"--wheel-dir={FOLDER}"], pure),
        ([*download, f"--dest={FOLDER}"], [each for each in packages if each not in pure]),
    ):
        pins = [f"{each.name}=={each.version}" for each in some]
        if pins and subprocess.run([*PIP, *command, "--quiet", "--no-deps", *pins]).returncode:
            sys.exit(1)
    size = sum(path.stat().st_size for path in FOLDER.glob("*.whl")) / 2**20
    print(f"{FOLDER} holds {len(packages)} wheels, {size:.0f} MiB. Copy it with the clone.")


if __name__ == "__main__":
    main()
