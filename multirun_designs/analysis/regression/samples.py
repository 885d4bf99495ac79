"""From a table's rows to the sample of each response and group, with its whole plots."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from multirun_designs.analysis.estimates import Fit
from multirun_designs.analysis.expressions import check_contrasts
from multirun_designs.analysis.layout import numbered
from multirun_designs.analysis.regression.contrasts import as_asked
from multirun_designs.analysis.regression.model import Sample, as_fitted
from multirun_designs.analysis.regression.shape import Shape
from multirun_designs.analysis.runs import Notes, Runs
from multirun_designs.errors import UserError


class Samples:
    def __init__(self, table: pd.DataFrame, shape: Shape, notes: Notes) -> None:
        spec = self.spec = shape.spec
        self.shape = shape
        for contrast in spec.contrasts:
            factors = shape.given
            if shape.model == "surface":
                factors = as_asked(contrast.expression, factors, shape.codings)
            namesakes = tuple(each for each in spec.contrasts if each.name == contrast.name)
            check_contrasts(replace(spec, factors=factors, contrasts=namesakes))
        self.runs = runs = Runs(table, replace(spec, scoring=(), contrasts=()), notes)
        self._scored = [i for i, factor in enumerate(spec.factors) if factor.name in spec.scoring]
        if spec.whole_plot and self._scored:
            raise UserError(
                f"{spec.whole_plot} and {spec.factors[self._scored[0]].name} would make plots "
                "within plots, which cannot be analysed. Analyse one way of scoring at a time."
            )
        if (
            spec.whole_plot
            and (blank := table[spec.whole_plot].isna().to_numpy() & runs.usable).any()
        ):
            notes.add(f"Left out {blank.sum()} of the runs, without a value for {spec.whole_plot}.")
            runs.usable &= ~blank

    def of(self, response: str, without: Sequence[int] = ()) -> dict[str, Sample]:
        """By group. `without` are rows of the table."""
        runs = self.runs.without(list(without)) if without else self.runs
        return {group: self._sample(fit) for group, fit in runs.fits(response).items()}

    def _sample(self, fit: Fit) -> Sample:
        rows = fit.rows
        settings = [tuple(self.runs.setting(self.runs.points[row]).values()) for row in rows]
        return Sample(
            scales=self.shape.codings,
            codings=as_fitted(self.shape.codings, settings, self.shape.model == "anova"),
            settings=settings,
            y=fit.y,
            rows=rows,
            blocks=self.runs.blocks[rows],
            plots=self._plots(rows),
            scored=bool(self._scored),
            draws=fit.resamples,
        )

    def _plots(self, rows: np.ndarray) -> np.ndarray | None:
        spec, runs = self.spec, self.runs
        if spec.whole_plot:
            keys = [pd.factorize(runs.table[spec.whole_plot])[0], runs.blocks]
        elif self._scored:
            keys = list(np.delete(runs.points, self._scored, axis=1).T)
            keys.append(
                pd.factorize(runs.table[spec.replicate])[0] if spec.replicate else runs.blocks
            )
        else:
            return None
        plots = numbered(np.column_stack(keys)[rows])
        return plots if plots.max() + 1 < len(rows) else None
