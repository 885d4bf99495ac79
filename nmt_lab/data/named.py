"""The public corpora that have a name: their files, and whom to credit."""

import re
from dataclasses import dataclass

from multirun_designs import UserError
from nmt_lab.data.config import DataConfig
from nmt_lab.data.languages import Pair

MULTI30K_LANGUAGES = ("en", "de", "fr", "cs")
MULTI30K_SPLITS = {"train": "train", "valid": "val", "test": "test_2016_flickr"}
WMT14_SHARDS = {"de-en": 3, "fr-en": 30}
# Tatoeba files these under their standard variety, and has nothing under the usual code.
TATOEBA_CODES = {"zh": "cmn", "fa": "pes", "ms": "zsm", "sw": "swh", "ne": "npi", "no": "nb"}
# The SHA-256 of the files in commit a3d2e0d26b56 of multi30k/dataset.
PINNED = {
    f"https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw/{name}.gz": digest
    for name, digest in {
        "train.de": "726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6",
        "train.en": "d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f",
        "val.de": "f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a",
        "val.en": "14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28",
        "test_2016_flickr.de": "9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8",
        "test_2016_flickr.en": "611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9",
    }.items()
}


@dataclass(frozen=True)
class Named:
    description: str
    folder: str  # under the cache's downloads
    files: dict[str, list[str]]  # split -> paths under both `data.url` and the folder


def named_corpus(config: DataConfig, pair: Pair) -> Named:
    if not config.url:
        raise UserError(f"data={config.name} needs data.url, the address to download from.")
    return {"multi30k": _multi30k, "wmt14": _wmt14}.get(config.name, _opus)(config, pair)


def _opus(config: DataConfig, pair: Pair) -> Named:
    names = (config.corpus or "", config.version or "")
    if not all(re.fullmatch(r"\w[\w.+-]*", name) for name in names):
        raise UserError(
            "data=opus needs a corpus and its version as https://opus.nlpl.eu spells them, "
            "for example data.corpus=TED2020 data.version=v1."
        )
    corpus, version = names
    codes = TATOEBA_CODES if corpus == "Tatoeba" else {}
    both = "-".join(sorted(codes.get(side, side) for side in map(str, (pair.source, pair.target))))
    credit = "Tatoeba contributors, CC BY 2.0 FR; " if corpus == "Tatoeba" else ""
    return Named(
        f"{corpus} {version}, {pair} ({credit}from OPUS, Tiedemann 2012)",
        "opus",
        {"train": [f"OPUS-{corpus}/{version}/moses/{both}.txt.zip"]},
    )


def _multi30k(config: DataConfig, pair: Pair) -> Named:
    sides = (str(pair.source), str(pair.target))
    if not set(sides) <= set(MULTI30K_LANGUAGES):
        raise UserError(
            f"Multi30k has no {pair}: its languages are {', '.join(MULTI30K_LANGUAGES)}. "
            "Type pair=en-de, for example."
        )
    return Named(
        f"Multi30k, {pair} (Elliott, Frank, Sima'an and Specia 2016; "
        "non-commercial research and education)",
        "multi30k",
        {split: [f"{stem}.{side}.gz" for side in sides] for split, stem in MULTI30K_SPLITS.items()},
    )


def _wmt14(config: DataConfig, pair: Pair) -> Named:
    both = "-".join(sorted(pair.codes, key=lambda code: code == "en"))
    if both not in WMT14_SHARDS:
        raise UserError(f"data=wmt14 has no {pair}. Type pair=en-de, en-fr, de-en or fr-en.")
    shards = WMT14_SHARDS[both]
    return Named(
        f"WMT14, {pair}; newstest2013 validates, newstest2014 tests (Bojar et al. 2014)",
        "wmt14",
        {
            "train": [f"{both}/train-{i:05}-of-{shards:05}.parquet" for i in range(shards)],
            "valid": [f"{both}/validation-00000-of-00001.parquet"],
            "test": [f"{both}/test-00000-of-00001.parquet"],
        },
    )
