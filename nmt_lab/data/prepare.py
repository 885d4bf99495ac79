"""From settings to a `Corpus`: prepared once for each content and settings, then only opened."""

from dataclasses import asdict
from pathlib import Path

from multirun_designs import UserError
from nmt_lab.data.cache import cache_root, ensure, fingerprint
from nmt_lab.data.config import DataConfig
from nmt_lab.data.corpus import Corpus
from nmt_lab.data.origin import origin_of

# Part of every cache key: raise it when the same files and settings would give another corpus.
FORMAT = 3
# These say where the text is; the text itself enters the key instead. All other settings count.
LOCATIONS = ("train", "valid", "test", "pairs", "size", "corpus", "version", "url", "cache")


def check(config: DataConfig, pair: str) -> None:
    """Raise UserError for what shows without downloading or preparing."""
    origin_of(config, pair).peek()


def prepare(config: DataConfig, pair: str, *, download: bool = True) -> Corpus:
    origin = origin_of(config, pair)
    if origin.missing and not download:
        raise UserError(f"{origin.description} has not been downloaded to {origin.missing[0]}.")
    identity = origin.identity()
    settings = {key: value for key, value in asdict(config).items() if key not in LOCATIONS}
    key = fingerprint([FORMAT, str(origin.pair), settings, identity])
    folder = cache_root(config.cache) / "corpora" / f"{config.name}-{origin.pair}-{key}"

    def fill(scratch: Path) -> None:
        from nmt_lab.data.build import Build  # Arrow and SciPy, which a cached corpus does without

        Build(origin, config, scratch).run()
        if origin.identity() != identity:
            raise UserError(f"{origin.description} changed while it was being read. Run again.")

    ensure(folder, fill)
    return Corpus.open(
        folder, description=origin.description, synthetic=origin.synthetic, private=origin.private
    )
