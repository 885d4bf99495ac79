"""Error rates, coverage and power of the analysis, by seeded simulation.

    python -m benchmarks.calibration [TABLE ...] [--studies 1000] [--only NAME ...]

Each simulated study is one response column of a results table. Those of the table `promises` go
through the public `analyze`. The others go through its steps that decide, without the ANOVA tables,
in a third of the time. Effects are in deviations of one run's ordinary noise.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from multirun_designs import Contrast, Factor, Response, Spec, analyze
from multirun_designs.analysis.best import best_setting
from multirun_designs.analysis.family import judge
from multirun_designs.analysis.looks import looks_at
from multirun_designs.analysis.power import detectable_effect
from multirun_designs.analysis.runs import Notes, Runs
from multirun_designs.design import Design, fold_over, fraction, plackett_burman, with_centre
from multirun_designs.design.terms import columns, parse_term

BATCH = 50
FRAC16 = fraction(6, 16)
SENTENCES, RESAMPLES = 500, 400
MARGIN, MOST_SEEDS = 1.0, 8
Effects = dict[str, float]
CONTRASTS = {
    "D - C": {"D": 1, "C": -1},
    "at(A=1,B=1,C=1,D=1,E=1,F=1) - at(A=-1,B=1,C=1,D=1,E=-1,F=1)": {"A": 1, "E": 1},
}
Random = np.random.Generator
NOISES: dict[str, Callable[[Random, tuple[int, ...]], np.ndarray]] = {
    "normal": Random.standard_normal,
    "heavy": lambda random, shape: random.standard_t(3, shape) / 3**0.5,
    "skewed": lambda random, shape: 1 - random.exponential(size=shape),
    "collapse": lambda random, shape: random.normal(size=shape) - 30 * (random.random(shape) < 0.1),
    "slip": lambda random, shape: random.normal(size=shape) - 6 * (random.random(shape) < 0.1),
}


@dataclass(frozen=True)
class Scenario:
    design: Design = FRAC16
    seeds: int = 1
    pairs: tuple[float, ...] = (1.0,)
    """The noise in each."""
    noise: str = "normal"
    noisier: str = ""
    """The noise is five times as large where all these factors are high."""
    failed: tuple[int, ...] = ()
    """Rows of the table that did not finish."""
    beside: Effects = field(default_factory=dict)
    """In every study, whatever else is real."""
    sentences: bool = False
    """Half of the noise comes of scoring on sentences, which also suit some settings better."""
    resampled: bool = True
    scoring: bool = False
    """The pairs are ways to score the same models, which carry most of the noise."""
    contrasts: bool = False


PROMISES = {
    "16 runs": Scenario(),
    "One run in ten collapses": Scenario(noise="collapse"),
    "2 seeds, half the points 5 times as noisy": Scenario(seeds=2, noisier="A"),
    "192 runs on 500 sentences": Scenario(seeds=12, sentences=True),
}
BEYOND = {
    "192 runs, without their resamples": Scenario(seeds=12, sentences=True, resampled=False),
    "2 pairs, 4 seeds, 500 sentences": Scenario(seeds=4, pairs=(1, 1), sentences=True),
    "16 runs on 500 sentences": Scenario(sentences=True),
    "One run in ten is 6 deviations down": Scenario(noise="slip"),
    "Heavy tails (t, 3 df)": Scenario(noise="heavy"),
    "Skewed (exponential)": Scenario(noise="skewed"),
    "Half the points 5 times as noisy": Scenario(noisier="A"),
    "Only two factors matter": Scenario(beside=dict.fromkeys("CDEF", 0)),
    "One effect is all but zero": Scenario(beside={"A": -0.01}),
    "Three matter, and runs collapse": Scenario(noise="collapse", beside=dict.fromkeys("DEF", 30)),
    "Three matter, and interact": Scenario(
        beside=dict.fromkeys("DEF", 6) | {"AD": 3, "AE": 3, "AF": -3}
    ),
    "1 real interaction of 3": Scenario(beside={"AB": 3}),
    "2 real interactions of 3": Scenario(beside={"AB": 3, "AD": -3}),
    "3 real interactions of 3": Scenario(beside={"AB": 3, "AD": -3, "BD": -3}),
    "1 run failed": Scenario(failed=(5,)),
    "3 runs failed": Scenario(failed=(1, 6, 12)),
    "4 centre runs": Scenario(with_centre(FRAC16, 4)),
    "4 centre runs, collapses": Scenario(with_centre(FRAC16, 4), noise="collapse"),
    "2 named contrasts": Scenario(contrasts=True),
    "2 seeds": Scenario(seeds=2),
    "2 seeds, 3 failed": Scenario(seeds=2, failed=(1, 6, 27)),
    "2 seeds, collapses": Scenario(seeds=2, noise="collapse"),
    "2 seeds, a quarter 5 times as noisy": Scenario(seeds=2, noisier="AB"),
    "3 pairs, noise 1:1:4": Scenario(pairs=(1, 1, 4)),
    "3 pairs, collapses": Scenario(pairs=(1, 1, 1), noise="collapse"),
    "3 pairs, 2 seeds, noise 1:1:4": Scenario(seeds=2, pairs=(1, 1, 4)),
    "2 beams on the same models": Scenario(pairs=(1, 1), scoring=True),
    "8 runs, 3 factors": Scenario(fraction(3, 8)),
    "8 runs, 3 factors, collapses": Scenario(fraction(3, 8), noise="collapse"),
    "8 runs, 7 factors, one large, collapses": Scenario(
        fraction(7, 8), noise="collapse", beside={"A": 30}
    ),
    "The same, and a collapse can cancel it": Scenario(
        fraction(7, 8), noise="collapse", beside={"A": 15}
    ),
    "12 factors, two large, collapses": Scenario(
        fraction(12, 16), noise="collapse", beside={"A": 30, "B": 20}
    ),
    "4 points, 2 seeds, half 5 times as noisy": Scenario(fraction(2, 4), seeds=2, noisier="A"),
    "32 runs, by fold-over": Scenario(fold_over(FRAC16, on="C").combined),
    "64 runs": Scenario(fraction(6, 64)),
    "Plackett-Burman, 11 factors": Scenario(plackett_burman(11)),
    "Plackett-Burman, collapses": Scenario(plackett_burman(11), noise="collapse"),
}
SCENARIOS = PROMISES | BEYOND
DEFAULT_STUDY: Effects = {
    term: chrf / 0.645
    for term, chrf in (
        {"A": 0.66, "B": 1.61, "C": 1.55, "D": 3.95, "E": 2.49, "F": 5.16}
        | {"AB": -0.15, "AC": 0.09, "AD": 0.4, "AE": 0.72, "AF": -0.92, "BD": 0.38, "BF": 0.18}
        | {"ABD": -0.13, "ABF": 0.07}
    ).items()
}
"""What four seeds of `make study` gave, over the deviation between them."""
UNTIL_SURE: dict[str, Effects] = {
    "Nothing is real": {},
    "Six effects of 1 to 3": dict(zip("ABCDEF", np.linspace(1, 3, 6), strict=True)),
    "Six effects of 2 to 6": dict(zip("ABCDEF", np.linspace(2, 6, 6), strict=True)),
    "Three effects at the margin": dict.fromkeys("ABC", MARGIN),
    "Five effects of 6, one of 0": dict.fromkeys("ABCDE", 6),
}


def six_effects(design: Design) -> Effects:
    """Of 2 to 6 deviations, on as many of the first six factors as the design has."""
    names = design.factors[:6]
    return dict(zip(names, np.linspace(2, 6, len(names)).tolist(), strict=True))


def signal(design: Design, points: np.ndarray, effects: Effects) -> np.ndarray:
    terms = [parse_term(term, design.factors) for term in effects]
    return columns(points, terms) @ np.array(list(effects.values())) / 2


def studies_of(
    scenario: Scenario, effects: Effects, studies: int, seed: int
) -> Iterator[tuple[pd.DataFrame, Spec]]:
    design, pairs = scenario.design, len(scenario.pairs)
    copies = scenario.seeds * pairs
    points = np.tile(design.points, (copies, 1))
    table = pd.DataFrame(points, columns=list(design.factors))
    table["run"] = table.index.astype(str)
    table["block"] = np.tile(design.blocks, copies)
    table["seed"] = np.tile(np.repeat(np.arange(scenario.seeds), len(design)), pairs)
    table["pair"] = np.repeat(np.arange(pairs), len(design) * scenario.seeds)
    table["status"] = np.where(np.isin(table.index, scenario.failed), "failed", "done")
    scale = np.array(scenario.pairs)[table.pair]
    if scenario.noisier:
        scale = scale * np.where((table[list(scenario.noisier)] > 0).all(axis=1), 5, 1)
    mean, random = signal(design, points, effects | scenario.beside), np.random.default_rng(seed)
    goal: Literal["max", "none"] = "max" if effects else "none"
    for start in range(0, studies, BATCH):
        names = [f"y{number}" for number in range(start, min(studies, start + BATCH))]
        noise = scale * NOISES[scenario.noise](random, (len(names), len(table)))
        resamples = {}
        if scenario.scoring:
            noise = 0.2 * noise + np.tile(
                random.normal(size=(len(names), len(table) // pairs)), pairs
            )
        if scenario.sentences:
            counts = random.multinomial(SENTENCES, [1 / SENTENCES] * SENTENCES, RESAMPLES)
            shares = counts.T / SENTENCES
            for name, own in zip(names, noise, strict=True):
                scores = (mean + own / 2**0.5)[:, None] + _by_sentence(table, points, random)
                own[:] = scores.mean(axis=1) - mean
                resamples[name] = dict(zip(table.run, scores @ shares, strict=True))
        spec = Spec(
            factors=tuple(Factor(name=name, levels=(-1, 1)) for name in design.factors),
            responses=tuple(Response(name=name, goal=goal, margin=MARGIN) for name in names),
            groups=("pair",),
            replicate="seed",
            block="block",
            scoring=("pair",) if scenario.scoring else (),
            contrasts=tuple(map(Contrast.parse, CONTRASTS if scenario.contrasts else ())),
            resamples=resamples if scenario.resampled else {},
        )
        yield table.join(pd.DataFrame((mean + noise).T, columns=names)), spec


def _by_sentence(table: pd.DataFrame, points: np.ndarray, random: Random) -> np.ndarray:
    """(runs, sentences): each is hard or easy for all, suits some levels, and meets each run's
    luck. Over the set, the levels shift an effect by 0.15 deviations."""
    shape = table.pair.max() + 1, 1 + points.shape[1], SENTENCES
    shared = random.standard_normal(shape)
    sizes = np.column_stack([np.ones(len(points)), 0.075 * points])
    luck = random.standard_normal((len(table), SENTENCES), dtype=np.float32) / 2**0.5
    return SENTENCES**0.5 * ((sizes @ shared)[table.pair, table.index] + luck)


def analysed(
    table: pd.DataFrame, spec: Spec, *, public: bool = False
) -> tuple[pd.DataFrame, list[Any]]:
    """Every row that can be a finding, and the best settings."""
    if public:
        analysis = analyze(table, spec)
        rows = pd.concat(
            [analysis.effects, analysis.joint, analysis.differences], ignore_index=True
        )
        return rows, analysis.best.to_dict("records")
    runs, found, best = Runs(table, spec, Notes()), [], []
    for response in spec.responses:
        family = judge(runs, response.name)
        found += [{"response": response.name, "other": None} | row for row in family.rows]
        if response.goal == "max":
            fit = family.fits["0"]
            best.append(best_setting(runs, fit, family.effects["0"][: len(fit.layout.terms)], 1))
    return pd.DataFrame(found), best


def with_truth(rows: pd.DataFrame, effects: Effects) -> pd.DataFrame:
    known = effects | {
        name: sum(weight * effects.get(term, 0) for term, weight in terms.items())
        for name, terms in CONTRASTS.items()
    }
    true = rows.term.map(known).fillna(0).where(rows.other.isna(), 0).astype(float)
    sign = rows.direction.map({"higher": 1, "lower": -1, "open": 0})
    return rows.assign(
        true=true,
        false=(sign != 0) & (sign != np.sign(true)),
        found=(sign != 0) & (sign == np.sign(true)),
        pointwise=(rows.low <= true) & (true <= rows.high),
        simultaneous=(rows.sim_low <= true) & (true <= rows.sim_high),
    )


def rates(
    scenario: Scenario, effects: Effects, studies: int, seed: int = 1, *, public: bool = False
) -> dict[str, float]:
    """Of studies with a false finding or with all intervals right, and of `effects` in a pair."""
    truth, parts, best = effects | scenario.beside, [], []
    for table, spec in studies_of(scenario, effects, studies, seed):
        rows, settings = analysed(table, spec, public=public)
        parts.append(with_truth(rows, truth))
        for chosen in settings:
            (mean,) = signal(scenario.design, np.array([[*chosen["setting"].values()]]), truth)
            best.append(chosen["low"] <= mean <= chosen["high"])
    rows = pd.concat(parts)
    asked = rows.term.isin(effects.keys() - scenario.beside.keys())
    planted = rows[asked & rows.group.notna() & rows.other.isna()]
    by_study = rows.groupby("response")
    return {
        "false": by_study.false.any().mean(),
        "found": planted.found.mean(),
        "pointwise": planted.pointwise.mean(),
        "simultaneous": by_study.simultaneous.all().mean(),
        "best": pd.Series(best, dtype=float).mean(),
    }


def power(scenario: Scenario, studies: int) -> float:
    """How often the effect that is promised to be found 80% of the time is found in a pair."""
    size = detectable_effect(scenario.design, 1.0, scenario.seeds, len(scenario.pairs))
    return rates(scenario, {"A": size}, studies, seed=3)["found"]


def findings(effects: Effects, studies: int, seeds: int = 1) -> pd.Series:
    """How many main effects each study finds."""
    batches = studies_of(Scenario(seeds=seeds), effects, studies, seed=5)
    rows = with_truth(pd.concat(analysed(*batch)[0] for batch in batches), effects)
    return rows[rows.order == 1].groupby("response").found.sum()


def until_sure(effects: Effects, studies: int, *, corrected: bool = True) -> pd.DataFrame:
    """For each study: its runs when it stopped, whether all was then settled, and whether a
    verdict was wrong."""
    stopped = []
    for table, spec in _growing(effects, studies):
        spec = replace(spec, run_budget=len(table) if corrected else None)
        for seeds in looks_at(MOST_SEEDS):
            runs = table[table.seed < seeds]
            ended = _outcomes(runs, spec, effects).assign(runs=len(runs))
            stopped.append(ended := ended[ended.settled | (seeds == MOST_SEEDS)])
            if not (going := tuple(r for r in spec.responses if r.name not in ended.index)):
                break
            spec = replace(spec, responses=going)
    return pd.concat(stopped)


def fixed_design(effects: Effects, studies: int) -> np.ndarray:
    """How often one look settles all, with 1, 2 … seeds."""
    batches = [
        [
            _outcomes(table[table.seed <= last], spec, effects).settled.mean()
            for last in range(MOST_SEEDS)
        ]
        for table, spec in _growing(effects, studies)
    ]
    return np.mean(batches, axis=0)


def _growing(effects: Effects, studies: int) -> Iterator[tuple[pd.DataFrame, Spec]]:
    for table, spec in studies_of(Scenario(seeds=MOST_SEEDS), effects, studies, seed=4):
        yield table, replace(spec, responses=tuple(replace(r, goal="none") for r in spec.responses))


def _outcomes(table: pd.DataFrame, spec: Spec, effects: Effects) -> pd.DataFrame:
    rows = with_truth(analysed(table, spec)[0], effects)
    wrong = rows.false | rows.within_margin.astype(bool) & (rows.true.abs() >= MARGIN)
    settled = ((rows.verdict != "undecided") | (rows.order > 1)).groupby(rows.response).all()
    return pd.DataFrame({"settled": settled, "wrong": wrong.groupby(rows.response).any()})


def _rates_table(names: list[str], studies: int, *, public: bool = False) -> Iterator[list[str]]:
    yield ["Study", "False, none real", "False", "Found", "Pointwise", "Simultaneous", "Best"]
    studies *= 2 if public else 1
    for name in names or (PROMISES if public else BEYOND):
        scenario = SCENARIOS[name]
        real = rates(scenario, six_effects(scenario.design), max(1, studies // 4), 2, public=public)
        shares = rates(scenario, {}, studies, public=public)["false"], *real.values()
        yield [name, *(f"{share:.1%}" for share in shares)]


def _power_table(_: list[str], studies: int) -> Iterator[list[str]]:
    yield ["Pairs", "1 seed", "2 seeds", "3 seeds"]
    for pairs in (1, 3):
        cells = [
            f"{detectable_effect(FRAC16, 1.0, seeds, pairs):.2f} "
            f"({power(Scenario(seeds=seeds, pairs=(1,) * pairs), studies // pairs):.0%})"
            for seeds in (1, 2, 3)
        ]
        yield [str(pairs), *cells]


def _default_study_table(_: list[str], studies: int) -> Iterator[list[str]]:
    yield ["Seeds", *(f"{least} or more" for least in (3, 4, 5)), "All 6"]
    for seeds in (1, 2):
        found = findings(DEFAULT_STUDY, studies, seeds)
        yield [str(seeds), *(f"{(found >= least).mean():.0%}" for least in (3, 4, 5, 6))]


def _until_sure_table(names: list[str], studies: int) -> Iterator[list[str]]:
    def line(name: str, stopped: pd.DataFrame, naive: pd.DataFrame, fixed: np.ndarray) -> list[str]:
        settled = stopped.settled.mean()
        seeds = 1 + min(np.flatnonzero(fixed >= settled), default=MOST_SEEDS - 1)
        shares = (f"{share:.1%}" for share in (stopped.wrong.mean(), naive.wrong.mean(), settled))
        return [name, *shares, f"{stopped.runs.mean():.0f}", str(len(FRAC16) * seeds)]

    yield ["Truth", "Wrong", "Uncorrected", "All settled", "Mean runs", "Fixed design"]
    results = []
    for name in names or UNTIL_SURE:
        effects, some = UNTIL_SURE[name], max(1, studies // 2)
        naive = until_sure(effects, some, corrected=False)
        results.append((until_sure(effects, some), naive, fixed_design(effects, max(1, some // 2))))
        yield line(name, *results[-1])
        if len(results) == 4:
            stopped, naives, fixed = zip(*results, strict=True)
            together = pd.concat(stopped), pd.concat(naives), np.mean(fixed, axis=0)
            yield line("Any of those four", *together)


TABLES: dict[str, Callable[[list[str], int], Iterator[list[str]]]] = {
    "promises": partial(_rates_table, public=True),
    "until-sure": _until_sure_table,
    "beyond": _rates_table,
    "default-study": _default_study_table,
    "power": _power_table,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"of {', '.join(TABLES)}")
    parser.add_argument("--studies", type=int, default=1000, help="for each error rate")
    parser.add_argument("--only", nargs="+", choices=[*SCENARIOS, *UNTIL_SURE], default=[])
    arguments = parser.parse_args()
    for name in arguments.tables or TABLES:
        for number, cells in enumerate(TABLES[name](arguments.only, arguments.studies)):
            rule = "" if number else "\n|---|" + "--:|" * (len(cells) - 1)
            print(f"| {' | '.join(cells)} |{rule}", flush=True)
        print()


if __name__ == "__main__":
    main()
