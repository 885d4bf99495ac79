"""Error rates, power and the recovery of planted optima beyond two levels, by seeded simulation.

    python -m benchmarks.surfaces [--studies 1000] [--only errors|optima|screening]

Noise has a deviation of 1. For error rates, each simulated study is one response column of a
table, since `analyze` judges each response on its own.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from multirun_designs import Factor, Response, Spec, analyze
from multirun_designs.analysis.regression.family import judge
from multirun_designs.analysis.regression.optimum import checked
from multirun_designs.analysis.regression.result import Regression
from multirun_designs.analysis.regression.samples import Samples
from multirun_designs.analysis.regression.shape import shape_of
from multirun_designs.analysis.runs import Notes
from multirun_designs.console import text_table
from multirun_designs.design import (
    SurfaceDesign,
    box_behnken,
    central_composite,
    coding,
    definitive,
    fraction,
    optimal,
)

NAMES = "ABCDEF"
Noise = Callable[[pd.DataFrame, np.random.Generator], np.ndarray]
Truth = Callable[[pd.DataFrame], pd.Series]


def ranges(count: int) -> list:
    return [coding(name, (-1.0, 1.0)) for name in NAMES[:count]]


def table_of(settings: SurfaceDesign | np.ndarray | list, **crossed: list) -> pd.DataFrame:
    rows = settings.settings if isinstance(settings, SurfaceDesign) else settings
    table = pd.DataFrame(list(rows)).rename(columns=dict(enumerate(NAMES)))
    table["repeat"] = table.groupby(list(table)).cumcount()
    for name, levels in ({"seed": [1]} | crossed).items():
        table = table.merge(pd.DataFrame({name: levels}), how="cross")
    return table.assign(seed=table["seed"] + 1000 * table.pop("repeat"))


def spec_of(table: pd.DataFrame, model: str = "auto") -> Spec:
    names = [name for name in (*NAMES, "beam") if name in table]
    return Spec(
        factors=tuple(Factor(name=n, levels=tuple(sorted(set(table[n])))) for n in names),
        responses=(Response(name="y"),),
        replicate="seed",
        groups=("pair",) if "pair" in table else (),
        scoring=("beam",) if "beam" in table else (),
        whole_plot="plot" if "plot" in table else None,
        model=model,  # type: ignore[arg-type]
    )


def normal(table: pd.DataFrame, random: np.random.Generator) -> np.ndarray:
    return random.standard_normal(len(table))


def unequal(table: pd.DataFrame, random: np.random.Generator) -> np.ndarray:
    return normal(table, random) * np.where(table["B"] == table["B"].max(), 5, 1)


def collapsing(table: pd.DataFrame, random: np.random.Generator) -> np.ndarray:
    return normal(table, random) - 30 * (random.random(len(table)) < 0.1)


def by_plot(table: pd.DataFrame, random: np.random.Generator) -> np.ndarray:
    return (
        normal(table, random) + 3 * random.standard_normal(table["plot"].max() + 1)[table["plot"]]
    )


def by_model(table: pd.DataFrame, random: np.random.Generator) -> np.ndarray:
    """Scores of one model agree closely, and those of two wide beams more closely still."""
    models = table.groupby([name for name in table if name != "beam"]).ngroup()
    own = normal(table, random) * np.where(table["beam"] == 1, 0.3, 0.05)
    return own + random.standard_normal(models.max() + 1)[models]


def by_unequal_model(table: pd.DataFrame, random: np.random.Generator) -> np.ndarray:
    return by_model(table, random) * np.where(table["B"] == table["B"].max(), 5, 1)


def mapped() -> SurfaceDesign:
    corners = [tuple(row) for row in fraction(6, 16).points.astype(float).tolist()]
    return optimal(ranges(6), curved=["A", "B"], existing=corners)


def error_scenarios() -> dict[str, tuple[pd.DataFrame, Noise]]:
    square, cube = list(product((-1, 0, 1), repeat=2)), list(product((-1, 1), repeat=3))
    grid, composite = table_of(square, seed=[1, 2]), table_of(central_composite(ranges(2)))
    plots = table_of(cube, seed=[1, 2, 3]).eval("plot = 2 * seed + (A > 0)")
    frac16 = fraction(6, 16).points
    return {
        "3 × 3, one seed": (table_of(square), normal),
        "3 × 3, two seeds": (grid, normal),
        "3 × 3, three seeds, 4 runs failed": (
            table_of(square, seed=[1, 2, 3]).drop([0, 1, 13, 20]),
            normal,
        ),
        "3 × 3, two seeds, one level 5 times as noisy": (grid, unequal),
        "3 × 3, two seeds, one run in ten collapsed": (grid, collapsing),
        "3 × 3, two seeds, three pairs": (table_of(square, seed=[1, 2], pair=[*"xyz"]), normal),
        "Composite, 11 runs": (composite, normal),
        "Composite, one level 5 times as noisy": (composite, unequal),
        "The same with two seeds": (table_of(central_composite(ranges(2)), seed=[1, 2]), unequal),
        "Composite, one run in ten collapsed": (composite, collapsing),
        "16 runs and 8 to map two factors": (table_of(mapped()), normal),
        "Split plot, 6 whole plots": (plots, by_plot),
        "Split plot, 3 runs failed": (plots.drop([0, 7, 20]), by_plot),
        "2 × 2 × 2 beams, two seeds, one level 5 times as noisy": (
            table_of(list(product((-1, 1), repeat=2)), beam=[1, 4], seed=[1, 2]),
            by_unequal_model,
        ),
        "16 runs × 2 beams": (table_of(frac16, beam=[1, 4]), by_model),
        "16 runs × 3 beams": (table_of(frac16, beam=[1, 4, 8]), by_model),
        "16 runs × 2 beams, two seeds": (table_of(frac16, beam=[1, 4], seed=[1, 2]), by_model),
    }


def judged(table: pd.DataFrame, truth: Truth, noise: Noise, studies: int) -> Iterator:
    random = np.random.default_rng(17)
    columns = {f"y{n}": truth(table) + noise(table, random) for n in range(studies)}
    spec = replace(spec_of(table), responses=(Response(name="y0"),))
    table = pd.concat([table, pd.DataFrame(columns)], axis=1)
    shape = shape_of(table, spec)
    assert shape is not None
    samples = Samples(table, shape, Notes())
    return (judge(samples, name) for name in columns)


def error_rates(table: pd.DataFrame, noise: Noise, studies: int) -> tuple[float, float]:
    """With A's straight effect of 4 alone: how often anything else is found, and how often A."""
    false = found = 0
    for family in judged(table, lambda t: 2.0 * t["A"], noise, studies):
        shown = [row for row in family.rows if row["verdict"] == "finding"]
        real = [
            row["factors"] == ("A",) and row["kind"] != "quadratic" and "other" not in row
            for row in shown
        ]
        false, found = false + (not all(real)), found + any(real)
    return false / studies, found / studies


@dataclass(frozen=True)
class Peak:
    design: Callable[[], SurfaceDesign]
    at: tuple[float, ...]
    drop: float
    """From the peak to one coded unit away."""
    seeds: int = 1

    def truth(self, table: pd.DataFrame) -> pd.Series:
        away = table[[*NAMES[: len(self.at)]]] - np.array(self.at)
        rest = table[[name for name in NAMES[len(self.at) :] if name in table]].sum(axis=1)
        return rest - self.drop * ((away**2).sum(axis=1) + away["A"] * away["B"] / 2)


def composite() -> SurfaceDesign:
    return central_composite(ranges(2))


PEAKS = {
    "Composite, 11 runs, clear peak": Peak(composite, (0.33, -0.41), 6),
    "Composite, 11 runs, faint peak": Peak(composite, (0.33, -0.41), 1),
    "Composite, three seeds": Peak(composite, (0.33, -0.41), 6, seeds=3),
    "Composite, peak beyond the range": Peak(composite, (1.6, -0.41), 3),
    "Box-Behnken, 15 runs": Peak(lambda: box_behnken(ranges(3)), (0.33, -0.41, 0.1), 6),
    "16 runs and 8 to map two factors": Peak(mapped, (0.33, -0.41), 6),
}


def recovery(peak: Peak, studies: int) -> list[float]:
    """How often the interval holds the true mean at the chosen setting, and the true optimum; the
    ranges its place; and three fresh runs confirm it. Last, the mean loss against the optimum."""
    random, table = np.random.default_rng(17), table_of(peak.design(), seed=[*range(peak.seeds)])
    spec = spec_of(table, "surface")
    names, line = [factor.name for factor in spec.factors], np.linspace(-1, 1, 201)
    plane = pd.DataFrame(product(line, line), columns=["A", "B"])
    plane = plane.assign(**dict(zip(names[2:], (*peak.at[2:], 1, 1, 1, 1), strict=False)))
    top, place = peak.truth(plane).max(), plane.iloc[peak.truth(plane).argmax()]
    tally = []
    for _ in range(studies):
        analysis = analyze(table.assign(y=peak.truth(table) + normal(table, random)), spec)
        assert isinstance(analysis, Regression)
        result = analysis.results["y", ""]
        best = result.best
        assert best is not None
        true = peak.truth(pd.DataFrame([best.setting])).item()
        fresh = true + random.standard_normal(3)
        check = checked(result.model, best, tuple(best.setting.values()), fresh, spec.alpha)
        tally.append(
            [
                best.low <= true <= best.high,
                best.low <= top <= best.high,
                all(min(own) <= place[name] <= max(own) for name, own in best.ranges.items()),
                check is not None and check["verdict"] == "confirmed",
                top - true,
            ]
        )
    return np.mean(tally, axis=0).tolist()


SCREENS = {
    "No real effect": {},
    "A, B and C of 6": {"A": 3, "B": -3, "C": 3},
    "The same with A² and AB": {"A": 3, "B": -3, "C": 3, "AA": -6, "AB": 3},
    "The same, 4 times as large": {"A": 12, "B": -12, "C": 12, "AA": -24, "AB": 12},
    "A, B, C and F², without F": {"A": 6, "B": -6, "C": 6, "FF": -24},
    "All six, and five more terms": dict.fromkeys([*NAMES, "AA", "BB", "AC", "DE", "CF"], 6),
}


def screening(runs: int, planted: dict[str, int], studies: int) -> list[float]:
    """Studies with a false finding; main effects found; second-order terms selected, and found."""
    table = table_of(definitive(ranges(6), runs=runs))

    def truth(rows: pd.DataFrame) -> pd.Series:
        return sum(
            (size * rows[[*term]].prod(axis=1) for term, size in planted.items()), 0 * rows["A"]
        )

    tally = []
    for family in judged(table, truth, normal, studies):
        fitted = {row["code"] for row in family.rows}
        shown = {row["code"] for row in family.rows if row["verdict"] == "finding"}
        mains, seconds = ({term for term in planted if len(term) == n} for n in (1, 2))
        pairs = ((shown, mains), (fitted, seconds), (shown, seconds))
        shares = [len(some & real) / len(real) if real else np.nan for some, real in pairs]
        tally.append([bool(shown - set(planted)), *shares])
    return np.mean(tally, axis=0).tolist()


def show(header: list[str], rows: dict[str, list[str]]) -> None:
    lines = [["", *header], *([name, *cells] for name, cells in rows.items())]
    print(text_table(lines, right=range(1, len(header) + 1)), end="\n\n", flush=True)


def percent(shares: list[float] | tuple[float, ...]) -> list[str]:
    return ["" if np.isnan(share) else f"{share:.1%}" for share in shares]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--only", choices=("errors", "optima", "screening"))
    options = parser.parse_args()
    studies = options.studies
    if options.only in (None, "errors"):
        rates = {name: error_rates(*own, studies) for name, own in error_scenarios().items()}
        show(["False finding", "A found"], {name: percent(own) for name, own in rates.items()})
    if options.only in (None, "optima"):
        found = {name: recovery(peak, studies) for name, peak in PEAKS.items()}
        header = ["Mean at setting", "Optimum", "Its place", "Confirmed", "Loss"]
        show(header, {name: [*percent(own[:4]), f"{own[4]:.2f}"] for name, own in found.items()})
    if options.only in (None, "screening"):
        rows = {
            f"{runs} runs: {name}": percent(screening(runs, planted, studies))
            for runs, (name, planted) in product((13, 17), SCREENS.items())
        }
        show(["False finding", "Main effects found", "Others selected", "Others found"], rows)


if __name__ == "__main__":
    main()
