"""Which seed each run gets: replicates count up, and every other purpose has a range of its own."""

from collections.abc import Collection, Sequence

from multirun_designs.errors import UserError
from multirun_designs.spec import Level
from multirun_designs.study.study import Study

NUMBERED = "replicate"
"""The column that numbers the replicates of an app without a seed."""
REPEAT_STRIDE = 1000
"""Added to the seed for each repeat of a point, so that repeats are independent."""
TRIAL_SEED = 99_999
CONFIRMING_RUNS = 3


def repeated(seed: str | None, repeat: int) -> str | None:
    if not repeat:
        return seed
    if seed is not None and not _is_whole(seed):
        raise UserError(f"A repeated point needs a seed of its own, and {seed} is not a number.")
    return str(int(seed or 1) + REPEAT_STRIDE * repeat)


def repeat_of(seed: Level, seeds: Collection[Level]) -> int:
    """The inverse of `repeated`, among the `seeds` of a study."""
    repeat = 0
    while isinstance(seed, int) and seed - REPEAT_STRIDE * (repeat + 1) in seeds:
        repeat += 1
    return repeat


def stored_seeds(study: Study | None, *, confirming: bool) -> set[int]:
    if study is None or (column := study.manifest.spec.replicate) is None:
        return set()
    seeds = (study.label(each, column) for each in study.records() if each.confirm == confirming)
    return {seed for seed in seeds if isinstance(seed, int)}


def grown(seeds: Sequence[str | None], study: Study | None, total: int) -> list[str | None]:
    """The command's replicates and the study's, and further ones up to `total`."""
    if not all(seed is not None and _is_whole(seed) for seed in seeds):
        raise UserError("study.until_sure adds seeds, so the first must be a whole number.")
    stored = stored_seeds(study, confirming=False)
    numbers = {int(str(seed)) for seed in seeds} | {s for s in stored if not repeat_of(s, stored)}
    more = range(max(numbers) + 1, max(numbers) + 1 + total - len(numbers))
    return [str(number) for number in (*sorted(numbers), *more)]


def confirming(own: Collection[Level], study: Study | None) -> list[str]:
    """For a setting's confirming runs: the seeds that it has, or some that no run has."""
    used = stored_seeds(study, confirming=True) | stored_seeds(study, confirming=False)
    first = min(map(int, own), default=max([TRIAL_SEED + 1, *used]) + 1)
    return [str(first + number) for number in range(CONFIRMING_RUNS)]


def _is_whole(seed: str) -> bool:
    return seed.lstrip("-").isdecimal()
