"""A surface's stationary point, the best setting in the region, and the runs that check it.

The best of many predictions is too good on average. So the lower limit holds for the whole region
at once, and the upper limit is the highest pointwise one: the interval covers both the true mean
at the chosen setting and the true optimum. Settings that the data cannot show to be worse form a
confidence region for where the optimum lies. Both limits come from seeded simulation.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from multirun_designs.analysis.layout import Row
from multirun_designs.analysis.regression.model import Model
from multirun_designs.analysis.regression.region import Region
from multirun_designs.design.quadratic import coded_points
from multirun_designs.spec import Level, Setting

DRAWS = 2000
MOST_POINTS_SIMULATED = 500
RIDGE_BELOW = 0.02
"""An eigenvalue this small beside the largest leaves the stationary point all but undefined."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Optimum:
    """Limits are NaN where nothing measures the noise."""

    point: np.ndarray
    setting: dict[str, Level]
    predicted: float
    low: float
    high: float
    ranges: dict[str, tuple[Level, ...]]
    """Where the true optimum may lie: a curved factor's two ends, and another's levels."""
    at_edge: tuple[str, ...]
    """Curved factors that are best at an end of their range."""
    observed: float
    band: float
    """The multiple of a prediction's standard error that holds for the whole region."""
    apart: float
    """The same for its difference from the best."""
    sense: int

    def standing(self, model: Model, points: np.ndarray) -> np.ndarray:
        """Above zero where a point lies in the confidence region of the optimum."""
        return _standing(model, self.point, points, self.sense) + self.apart


@dataclass(frozen=True, kw_only=True)
class Stationary:
    coded: dict[str, float]
    real: dict[str, float]
    predicted: float
    eigenvalues: tuple[float, ...]
    kind: str
    """maximum, minimum, saddle or ridge."""
    certain: bool
    """Whether every eigenvalue's interval excludes zero."""
    inside: bool


def optimum(model: Model, region: Region, sense: int, alpha: float) -> Optimum | None:
    sample, coefficients = model.sample, sense * model.coefficients
    points = region.grid()
    if np.ptp(model.at(points) @ coefficients) <= sample.tiny:
        return None
    best = points[np.argmax(model.at(points) @ coefficients)]
    for _ in range(20):
        near = np.vstack([best, region.around(best)])
        if not (step := int(np.argmax(model.at(near) @ coefficients))):
            break
        best = near[step]
    points = np.vstack([best, near, points])
    rows = model.at(points)
    means = rows @ coefficients
    band = apart = low = high = np.nan
    if not np.isnan(df := model.noise[1]):
        root = _root(model.covariance(sentences=True))
        errors = rows @ root
        band = _limit(errors, df, alpha / 2)
        apart = _limit(errors - errors[0], df, alpha)
        se = np.linalg.norm(errors, axis=1)
        low, high = means[0] - band * se[0], np.max(means + special.stdtrit(df, 1 - alpha / 2) * se)
        for finer in (True, True, False):
            points = points[_standing(model, best, points, sense) + apart >= 0]
            points = np.vstack([points, region.grid(points)]) if finer and region.curved else points
    ran = np.isclose(sample.points, best).all(axis=1)
    return Optimum(
        point=best,
        setting={name: region.value(index, best[index]) for index, name in enumerate(sample.names)},
        predicted=float(sense * means[0]),
        low=float(min(sense * low, sense * high)),
        high=float(max(sense * low, sense * high)),
        ranges=_ranges(model, region, points),
        at_edge=tuple(
            sample.names[index]
            for index in region.curved
            if np.isclose(best[index], region.values(index)[[0, -1]]).any()
        ),
        observed=float(sample.y[ran].mean()) if ran.any() else np.nan,
        band=band,
        apart=apart,
        sense=sense,
    )


def _standing(model: Model, best: np.ndarray, points: np.ndarray, sense: int) -> np.ndarray:
    """Each point's t against the best."""
    change = model.at(points) - model.at(best[None])
    se = np.linalg.norm(change @ _root(model.covariance(sentences=True)), axis=1)
    return np.asarray(sense * change @ model.coefficients / np.maximum(se, model.sample.tiny))


def stationary(model: Model, region: Region, at: np.ndarray, alpha: float) -> Stationary | None:
    """Of the factors that have a square, with the others as in `at`."""
    sample = model.sample
    curved = [index for index in region.curved if (index, index) in model.terms]
    if not curved:
        return None

    def rows(steps: np.ndarray) -> np.ndarray:
        points = np.tile(at, (len(steps), 1))
        points[:, curved] = steps
        return model.at(points)

    # Central differences are exact for a quadratic.
    unit, centre = np.eye(len(curved)), rows(np.zeros((1, len(curved))))
    slope = (rows(unit) - rows(-unit)) @ model.coefficients / 2
    bend = np.array([rows(u + unit) - rows(u[None]) - rows(unit) + centre for u in unit]) / 2
    sizes, axes = np.linalg.eigh(bend @ model.coefficients)
    if np.abs(sizes).min() <= max(sample.tiny, 1e-9 * np.abs(sizes).max()):
        return None
    step = -axes @ (axes.T @ slope / sizes) / 2
    along = (rows(axes.T) + rows(-axes.T)) / 2 - centre
    se = np.sqrt(np.einsum("ij,jk,ik->i", along, model.covariance(sentences=True), along).clip(0))
    limit = special.stdtrit(model.noise[1], 1 - alpha / 2 / len(curved))
    kind = "maximum" if sizes[-1] < 0 else "minimum" if sizes[0] > 0 else "saddle"
    point = at.copy()
    point[curved] = step
    inside = bool(region.inside(point[None])[0])
    flat = np.abs(sizes).min() < RIDGE_BELOW * np.abs(sizes).max()
    with np.errstate(over="ignore"):
        real = {sample.names[i]: float(sample.codings[i].exact(point[i])) for i in curved}
    return Stationary(
        coded={sample.names[index]: float(point[index]) for index in curved},
        real=real,
        predicted=float(model.at(point[None])[0] @ model.coefficients),
        eigenvalues=tuple(sizes[::-1].tolist()),
        kind="ridge" if flat and not inside else kind,
        certain=bool((np.abs(sizes) > limit * se).all()),
        inside=inside,
    )


def checked(
    model: Model, best: Optimum, setting: Setting, y: np.ndarray, alpha: float
) -> Row | None:
    """Fresh runs at `setting` against the limits that the model sets for their mean.

    They are scored on the same evaluation data, so its sampling is no part of these limits.
    """
    sample, sense = model.sample, best.sense
    known = zip(sample.codings, setting, strict=True)
    if not all(each.numeric or value in each.levels for each, value in known):
        return None
    row = model.at(coded_points(sample.codings, [setting]))[0]
    predicted, (noise, df) = float(row @ model.coefficients), model.noise
    se = np.sqrt(max(0, row @ model.covariance(sentences=False) @ row))
    t = special.stdtrit(df, 1 - alpha / 2)
    worse, better = (np.hypot(limit * se, t * noise / len(y) ** 0.5) for limit in (best.band, t))
    low, high = sorted((predicted - sense * worse, predicted + sense * better))
    mean = float(y.mean())
    verdict = "better" if sense * (mean - predicted) > 0 else "worse"
    return {
        "setting": dict(zip(sample.names, setting, strict=True)),
        "runs": len(y),
        "mean": mean,
        "deviation": float(y.std(ddof=1)) if len(y) > 1 else np.nan,
        "predicted": predicted,
        "low": float(low),
        "high": float(high),
        "verdict": "unjudged" if np.isnan(low) else "confirmed" if low <= mean <= high else verdict,
    }


def _root(covariance: np.ndarray) -> np.ndarray:
    """The symmetric one, which is unique."""
    sizes, axes = np.linalg.eigh(covariance)
    return np.asarray(axes * np.sqrt(sizes.clip(0)) @ axes.T)


def _limit(errors: np.ndarray, df: float, level: float) -> float:
    """The t that the largest of these correlated errors passes with probability `level`."""
    random = np.random.default_rng(0)
    sizes = np.linalg.norm(errors, axis=1)
    unit = errors[sizes > 1e-9 * sizes.max()] / sizes[sizes > 1e-9 * sizes.max(), None]
    if len(unit) > MOST_POINTS_SIMULATED:
        unit = random.choice(unit, MOST_POINTS_SIMULATED, replace=False)
    draws = random.standard_normal((DRAWS, unit.shape[1]), dtype=np.float32)
    largest = (draws @ unit.T.astype(np.float32)).max(axis=1)
    ratios = np.sqrt(special.chdtri(df, (np.arange(100) + 0.5) / 100) / df)
    return float(np.quantile(largest[:, None] / ratios, 1 - level))


def _ranges(model: Model, region: Region, points: np.ndarray) -> dict[str, tuple[Level, ...]]:
    """The optimum may lie between two values that were tried, so each end moves out to the next."""
    ranges = {}
    for index, (name, each) in enumerate(
        zip(model.sample.names, model.sample.codings, strict=True)
    ):
        codes = np.unique(points[:, index])
        if index in region.curved + region.tied:
            codes = codes[[0, -1]]
        if index in region.curved and not each.whole:
            tried = region.values(index)
            codes = tried[
                (np.searchsorted(tried, codes + np.array([-1e-9, 1e-9])) - [1, 0]).clip(
                    0, len(tried) - 1
                )
            ]
        ranges[name] = tuple(region.value(index, code) for code in codes)
    return ranges
