"""The settings that a model may speak for: those among its runs, and none beyond them.

Each two numeric factors stay inside the convex hull of their runs, and no setting lies farther
from the centre than the farthest run. So a face-centred design spans its cube, and a rotatable or
Box-Behnken design its sphere. A constrained design spans the hull of its runs, and no more.
"""

from contextlib import suppress
from itertools import combinations, product
from math import prod

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from multirun_designs.analysis.regression.model import Sample
from multirun_designs.design.quadratic import sharing_a_centre, tied_factors
from multirun_designs.spec import Level

MOST_POINTS = 6000
FINEST = 41
MOST_HULL_DIMENSIONS = 7
SLACK = 1e-6


class Region:
    def __init__(self, sample: Sample, constrained: bool) -> None:
        self._sample, self._constrained = sample, constrained
        self._runs = np.unique(sample.points, axis=0)
        self.tied = tied_factors(sample.codings, sample.points)
        values = [np.unique(column) for column in self._runs.T]
        for index in sharing_a_centre(sample.codings, sample.points):
            self._runs = self._runs[self._runs[:, index] != values[index][1]]
            values[index] = values[index][[0, -1]]
        self._numeric = [
            index
            for index, each in enumerate(sample.codings)
            if each.numeric and len(values[index]) > 1 and index not in self.tied
        ]
        self.curved = [index for index in self._numeric if len(values[index]) > 2]
        self._levels = [own[:1] if i in self.tied else own for i, own in enumerate(values)]
        sets = [list(pair) for pair in combinations(self._numeric, 2)]
        if constrained and 2 < len(self._numeric) <= MOST_HULL_DIMENSIONS:
            sets.append(self._numeric)
        self._values: dict[tuple[float, ...], np.ndarray] = {}
        self._faces = []
        for chosen in sets:
            with suppress(QhullError):  # runs on a line, whose ranges bound them already
                self._faces.append(
                    (
                        chosen,
                        np.unique(ConvexHull(self._runs[:, chosen]).equations.round(12), axis=0),
                    )
                )

    def values(
        self, index: int, steps: int = FINEST, among: np.ndarray | None = None
    ) -> np.ndarray:
        """Codes of values that can be run: over the whole range, or a step around `among`."""
        levels, each = self._levels[index], self._sample.codings[index]
        if index not in self.curved:
            return levels if among is None or index in self.tied else np.unique(among)
        low, high = levels[[0, -1]]
        if among is not None:
            step = (high - low) / (steps - 1)
            low, high = max(low, among.min() - step), min(high, among.max() + step)
        if (key := (index, low, high, steps)) not in self._values:
            codes = each.coded([each.real(code) for code in np.linspace(low, high, steps)])
            ends = [end for end in (low, high) if end in levels]
            self._values[key] = np.unique([*codes.clip(levels[0], levels[-1]), *ends])
        return self._values[key]

    def grid(self, among: np.ndarray | None = None) -> np.ndarray:
        """The runs and an even spread of settings, or a finer one over `among`."""
        fixed = prod(len(own) for i, own in enumerate(self._levels) if i not in self.curved)
        steps = int(np.clip((MOST_POINTS / fixed) ** (1 / max(1, len(self.curved))), 3, FINEST))
        axes = [
            self.values(index, steps, None if among is None else among[:, index])
            for index in range(len(self._levels))
        ]
        if prod(map(len, axes)) <= MOST_POINTS:
            points = np.array(list(product(*axes)))
        else:
            random = np.random.default_rng(0)
            points = np.column_stack([random.choice(axis, MOST_POINTS) for axis in axes])
        return np.vstack([self._runs, self.kept(points)])

    def along(self, point: np.ndarray, index: int, *, near: bool = False) -> np.ndarray:
        """The settings that differ from `point` in that factor alone."""
        values = self.values(index, among=point[[index]] if near else None)
        line = np.tile(point, (len(values), 1))
        line[:, index] = values
        return self.kept(line)

    def around(self, point: np.ndarray) -> np.ndarray:
        far = [self.along(point, index) for index in range(len(point))]
        return np.vstack([*far, *(self.along(point, index, near=True) for index in self.curved)])

    def outline(self, pair: list[int]) -> np.ndarray:
        """The corners of the runs' hull in these two factors, in turn."""
        hull = ConvexHull(self._runs[:, pair], qhull_options="QJ")
        return np.asarray(hull.points[hull.vertices])

    def inside(self, points: np.ndarray) -> np.ndarray:
        runs, free = self._runs, [i for i in range(points.shape[1]) if i not in self.tied]
        ranged = (points >= runs.min(axis=0) - SLACK) & (points <= runs.max(axis=0) + SLACK)
        inside = ranged[:, free].all(axis=1)
        for chosen, faces in self._faces:
            heights = points[inside][:, chosen] @ faces[:, :-1].T + faces[:, -1]
            inside[inside] = (heights <= SLACK).all(axis=1)
        centre = (runs.min(axis=0) + runs.max(axis=0)) / 2
        reach = [(((own - centre)[:, self.curved]) ** 2).sum(axis=1) for own in (points, runs)]
        inside &= reach[0] <= reach[1].max() + SLACK
        if self._constrained:
            rest = [index for index in free if index not in self._numeric]
            if len(self._numeric) > MOST_HULL_DIMENSIONS:
                rest = free
            ran = set(map(tuple, runs[:, rest].tolist()))
            inside &= [tuple(row) in ran for row in points[:, rest].tolist()]
        return np.asarray(inside)

    def kept(self, points: np.ndarray) -> np.ndarray:
        """Those inside, with each tied factor at the value that the others give it."""
        points = points[self.inside(points)]
        for index in self.tied:
            each, ran = self._sample.codings[index], self._runs[:, index]
            real = self.following(index, points)
            valid = (real >= each.exact(ran.min() - SLACK)) & (
                real <= each.exact(ran.max() + SLACK)
            )
            if each.whole:
                valid &= np.abs(real - real.round()) < SLACK
            points = points[valid]
            points[:, index] = each.coded(real[valid])
        return points

    def value(self, index: int, code: float) -> Level:
        each = self._sample.codings[index]
        if np.isclose(each.coded([each.real(code)])[0], code):
            return each.real(code)
        exact = float(each.exact(code))
        return round(exact) if each.whole else float(f"{exact:.9g}")

    def following(self, index: int, points: np.ndarray) -> np.ndarray:
        """A tied factor's real value, by the sum or the product that its runs keep."""
        codings = self._sample.codings

        def sources(coded: np.ndarray, log: bool) -> np.ndarray:
            real = [codings[i].exact(coded[:, i]) for i in self._numeric]
            own = [
                np.log(r) if log else r
                for i, r in zip(self._numeric, real, strict=True)
                if not log or codings[i].levels[0] > 0
            ]
            return np.column_stack([np.ones(len(coded)), *own])

        target = codings[index].exact(self._runs[:, index])
        weights = np.linalg.lstsq(sources(self._runs, False), target)[0]
        if np.allclose(
            sources(self._runs, False) @ weights, target, rtol=1e-6, atol=1e-6 * np.ptp(target)
        ):
            return np.asarray(sources(points, False) @ weights)
        weights = np.linalg.lstsq(sources(self._runs, True), np.log(target))[0]
        return np.asarray(np.exp(sources(points, True) @ weights))
