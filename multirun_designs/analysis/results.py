"""What an analysis returns: tidy tables, in which a missing number is NaN.

`group` is a group's label, such as `en-tr`, and is empty where the study has no groups. An effect
is the mean response at a term's high level minus the mean at its low level. `low` and `high` bound
the pointwise interval; `sim_low` and `sim_high` the simultaneous one, which holds for all of a
response's effects at once.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from math import prod
from typing import Literal

import pandas as pd

from multirun_designs.analysis.contrasts import NotEstimableError, weigh
from multirun_designs.analysis.estimates import Fit
from multirun_designs.analysis.sums import Estimate, estimate, paired
from multirun_designs.design import Design
from multirun_designs.design.terms import term_name
from multirun_designs.errors import UserError
from multirun_designs.spec import Spec

ESTIMATE = (
    *("term", "label", "kind", "factors", "order", "aliases", "rivals"),
    *("effect", "se", "df", "low", "high", "sim_low", "sim_high", "p", "p_adjusted"),
    *("verdict", "within_margin", "method", "direction", "size", "threshold", "data_share"),
)
COLUMNS: dict[str, tuple[str, ...]] = {
    "effects": ("response", "group", *ESTIMATE),
    "joint": ("response", *ESTIMATE, "p_differs", "scope", "omnibus_f", "omnibus_df", "omnibus_p"),
    "differences": ("response", "group", "other", *ESTIMATE),
    "fits": (
        *("response", "group", "runs", "settings", "mean", "method", "noise", "df"),
        *("limit", "finding_limit"),
    ),
    "lenth": (
        *("response", "group", "m", "s0", "pse", "me", "sme", "me_simulated", "sme_simulated"),
    ),
    "models": ("response", "group", "model", "terms", "s", "r2", "r2_adj", "press", "r2_pred"),
    "anova": ("response", "group", "model", "source", "label", "df", "ss", "ms", "f", "p"),
    "residuals": ("response", "group", "row", "run", "observed", "fitted", "residual"),
    "inestimable": ("response", "group", "term", "label", "order", "reason"),
    "levels": (
        *("response", "group", "term", "setting", "changed", "reference", "runs"),
        *("mean", "low", "high"),
    ),
    "best": (
        *("response", "group", "setting", "predicted", "low", "high", "has_run", "observed"),
        *("unsettled", "rests_on", "fresh_runs", "fresh_mean"),
    ),
    "front": (
        "group",
        "cost",
        "setting",
        "runs",
        "quality",
        "value",
        "on_front",
        "low",
        "high",
        "beaten",
        "as_good",
    ),
    "outliers": ("response", "group", "row", "run", "setting", "observed", "expected"),
    "without_outliers": ("response", "group", "other", *ESTIMATE),
}


def empty(name: str) -> pd.DataFrame:
    return pd.DataFrame(columns=list(COLUMNS[name]))


@dataclass(frozen=True, kw_only=True)
class Advice:
    kind: Literal["replicate", "fold", "finish", "curvature"]
    reason: str
    """A clause, without a capital or a full stop."""
    terms: tuple[str, ...] = ()
    """For a fold: the terms to separate."""
    fold_on: tuple[str, ...] = ()
    new_points: int = 0


@dataclass(frozen=True, kw_only=True, eq=False)
class Analysis:
    spec: Spec
    kind: Literal["factorial", "list", "anova", "surface"]
    """A list has a factor at more than two levels; its rows are compared with a reference row."""
    groups: tuple[str, ...]
    design: Design | None
    """The finished points, without replicates. None for a list, or if no run has finished."""
    effects: pd.DataFrame
    """A row for each response, group and term.

    `label` is the term with its `rivals`, the aliases as plausible as itself: always show it.
    `aliases` is the whole chain. `kind` is effect, curvature (centre minus corners), difference
    (a list's row minus the reference) or contrast (a named one). `verdict` is finding, negligible
    or undecided; `direction` is higher, lower or open; `size` is small (inside the margin), large
    (beyond it) or open. A finding is larger than its `threshold`. `data_share` is the part of the
    variance that is due to the evaluation data, which no seed removes. `method` is pure error,
    residual, interactions, lenth or none.
    """
    joint: pd.DataFrame
    """Each effect averaged over the groups. `p_differs` tests term × group, and is adjusted.

    `scope` is depends (it differs between groups), universal (the average is a finding, each
    group shows it, and every difference lies inside the margin), average (a finding, and no more
    is shown), negligible or undecided. With replicates, `omnibus_f` is Welch's F for term × group,
    on one less than the number of groups and `omnibus_df` degrees of freedom; `omnibus_p` is not
    corrected, and decides nothing.
    """
    differences: pd.DataFrame
    """Each effect in `group` minus the same in `other`."""
    fits: pd.DataFrame
    """`noise` is one run's deviation. `limit` and `finding_limit` are the intervals' half-widths,
    pointwise and simultaneous: the widest among the main effects."""
    lenth: pd.DataFrame
    """Limits for one group alone: `me` and `sme` from Student's t, and both by simulation."""
    models: pd.DataFrame
    """`model` is full (every estimable term) or reduced (the findings and their parents)."""
    anova: pd.DataFrame
    """Adjusted sums of squares. Its p-values are not corrected, and decide no finding."""
    residuals: pd.DataFrame
    """Of the reduced model. `row` is the position in the table."""
    inestimable: pd.DataFrame
    levels: pd.DataFrame
    """For a list: each `setting` (a dict), and the factors `changed` from the reference."""
    best: pd.DataFrame
    """The interval allows for the choice of the best. The findings alone, chains of
    interactions aside, do not fix the level of the `unsettled` factors. `rests_on` has the chains
    whose members disagree about this setting. `fresh_mean` is that of its confirming runs."""
    front: pd.DataFrame
    """For each cost, every setting's mean primary response (`quality`) and mean cost (`value`).

    `beaten` says that a setting which costs no more is shown to be better. For one on the Pareto
    frontier, `as_good` has those that cost no more and are not shown to be worse.
    """
    outliers: pd.DataFrame = field(default_factory=lambda: empty("outliers"))
    """Runs far from what the others lead one to expect. They count in every other table."""
    without_outliers: pd.DataFrame = field(default_factory=lambda: empty("without_outliers"))
    """Rows of the primary response that become findings, or cease to be, without those runs. An
    average over the groups has no `group`, and only a difference has an `other`."""
    advice: tuple[Advice, ...]
    looks: int = 1
    """How many looks share the error rate, in a study that grows until it is sure."""
    notes: tuple[str, ...]
    """Sentences on runs that were left out or merged, and on what could not be judged."""
    _fits: dict[tuple[str, str], Fit] = field(repr=False, default_factory=dict)

    @property
    def primary(self) -> str:
        return self.spec.responses[0].name

    @property
    def findings(self) -> pd.DataFrame:
        """The rows of `effects` that are findings on the primary response."""
        effects = self.effects
        return effects[(effects.response == self.primary) & (effects.verdict == "finding")]

    @property
    def contrasts(self) -> pd.DataFrame:
        """The rows of `effects` that answer the spec's named contrasts, on every response."""
        return self.effects[self.effects.kind == "contrast"]

    @property
    def alpha(self) -> float:
        """The error rate of this look."""
        return self.spec.alpha / self.looks

    def fit(self, response: str, group: str) -> Fit | None:
        """None if no finished run of the group has a value of the response."""
        return self._fits.get((response, group))

    def estimate(
        self, expression: str, response: str = "", groups: str | Mapping[str, float] = ""
    ) -> Estimate:
        """A contrast that was not named beforehand, and so has no verdict.

        `groups` is one group, or a weight for each; left out, it is their average.
        """
        response, groups = self._asked(response, groups)
        for group in groups:
            if (response, group) not in self._fits:
                return Estimate(lacking=f"{group or 'the study'} has no run with {response}")
        weights, aliases = {}, list[str]()
        for fit, share in paired({self._fits[response, g]: n for g, n in groups.items()}).items():
            try:
                own, also = weigh(expression, self.spec.factors, fit.layout)
            except NotEstimableError as why:
                return Estimate(lacking=str(why))
            weights[fit] = share * own
            aliases += also
        return replace(estimate(weights), aliases=tuple(dict.fromkeys(aliases)))

    def _asked(
        self, response: str, groups: str | Mapping[str, float]
    ) -> tuple[str, Mapping[str, float]]:
        response = response or self.primary
        if isinstance(groups, str):
            groups = {groups: 1} if groups else dict.fromkeys(self.groups, 1 / len(self.groups))
        responses = [known.name for known in self.spec.responses]
        for name, known in ((response, responses), *((group, self.groups) for group in groups)):
            if name not in known:
                raise UserError(f"{name!r} is none of: {', '.join(known)}.")
        return response, groups

    def means(self, factors: Sequence[str], response: str = "", group: str = "") -> pd.DataFrame:
        """Least-squares means at each corner of `factors`, for plots; empty if not estimable.

        The last column is the mean. Unlike raw means, these agree with `effects` when runs are
        missing. Each chain counts once; an interaction that was not estimated counts as zero.
        """
        response = response or self.primary
        group = group or (self.groups[0] if len(self.groups) == 1 else "")
        fit = self.fits[(self.fits.response == response) & (self.fits.group == group)]
        rows = self.effects[(self.effects.response == response) & (self.effects.group == group)]
        names = [factor.name for factor in self.spec.factors]
        chosen = [names.index(name) for name in factors]
        terms = {
            term_name(term, names, sign): (sign, term)
            for order in range(1, len(chosen) + 1)
            for term in combinations(sorted(chosen), order)
            for sign in (1, -1)
        }
        coefficients = {}
        for row in rows[rows.kind == "effect"].itertuples():
            if name := next((name for name in (row.term, *row.rivals) if name in terms), None):
                sign, term = terms[name]
                coefficients[term] = sign * row.effect / 2
        table = []
        if len(fit) and all((index,) in coefficients for index in chosen):
            for corner in product((-1, 1), repeat=len(chosen)):
                coded = dict(zip(chosen, corner, strict=True))
                shift = sum(c * prod(coded[i] for i in term) for term, c in coefficients.items())
                levels = [self.spec.factors[index].levels[coded[index] > 0] for index in chosen]
                table.append([*levels, fit["mean"].iloc[0] + shift])
        return pd.DataFrame(table, columns=[*factors, response])
