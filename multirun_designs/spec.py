"""What the columns of a results table mean: all that analysis and report know of a study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

Level = int | float | str | bool
Setting = tuple[Level, ...]
"""A real value for each factor."""
Scale = Literal["linear", "log", "categorical"]
SCALES = get_args(Scale)
SENSE = {"max": 1, "min": -1, "none": 0}
"""For each goal, the sign of an improvement."""


@dataclass(frozen=True, kw_only=True)
class Factor:
    name: str
    """Its column in the table."""
    levels: tuple[Level, ...]
    """Real values as the table holds them, low first."""
    overrides: tuple[str, ...] = ()
    """For each level, the command-line argument that sets it; empty for a foreign table."""
    scale: Scale | None = None
    """Left out, numbers take the scale that spaces them more evenly, and two are linear."""


@dataclass(frozen=True, kw_only=True)
class Response:
    name: str
    goal: Literal["max", "min", "none"] = "max"
    label: str = ""
    margin: float | None = None
    """Effects inside ± this are negligible. On the primary response, `Spec.margin` comes first."""


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """A question of the user's own, as a weighted sum of effects or of settings."""

    name: str
    expression: str
    """Such as `value_dim - key_dim`, or `at(key_dim=8, heads=4) - at(key_dim=32, heads=2)`."""

    @classmethod
    def parse(cls, text: str) -> "Contrast":
        """From `NAME=EXPRESSION`, or from an expression, which then names itself."""
        name, equals, expression = text.partition("=")
        if not equals or "(" in name:
            name = expression = text
        return cls(name=name.strip(), expression=expression.strip())


@dataclass(frozen=True, kw_only=True)
class Spec:
    factors: tuple[Factor, ...]
    responses: tuple[Response, ...]
    """The first is primary; the others are exploratory."""
    groups: tuple[str, ...] = ()
    """Columns that cross the design and are analysed apart and jointly, such as `pair`."""
    replicate: str | None = None
    """The column that numbers replicates, such as `seed`."""
    block: str | None = None
    scoring: tuple[str, ...] = ()
    """Factors or groups that only change how a trained model is scored, such as its beam. Rows
    that agree on all other factors, groups and the replicate share their weights."""
    contrasts: tuple[Contrast, ...] = ()
    resamples: Mapping[str, Mapping[str, Sequence[float]]] = field(
        default_factory=dict, repr=False, compare=False
    )
    """By response and then by run: its score on bootstrap resamples of the evaluation data. Runs
    that were scored on the same data have the same resamples, in the same order."""
    whole_plot: str | None = None
    """The column that numbers the whole plots of a split-plot design."""
    confirm: str | None = None
    """The column that is 1 for runs that check a predicted best setting, and so are not fitted."""
    model: Literal["auto", "list", "anova", "surface", "constrained"] = "auto"
    """In a surface, a numeric factor may take any value between or beyond its levels. A
    constrained one has its best setting among its runs."""
    costs: tuple[str, ...] = ()
    """Columns where less is better, shown beside quality, such as `params` and `seconds`."""
    speeds: tuple[str, ...] = ()
    """Those of `costs` where more is better instead, such as sentences a second."""
    labels: Mapping[str, str] = field(default_factory=dict, compare=False)
    """What a report calls columns that are no responses, such as the costs."""
    margin: float | None = None
    """Effects on the primary response inside ± this are negligible."""
    alpha: float = 0.05
    run_budget: int | None = None
    """The most runs of a study that grows until it is sure. Its looks then share `alpha`."""
    title: str = ""
    notes: tuple[str, ...] = ()
    """Sentences that every output repeats, such as that the corpus is synthetic."""
    held_equal: str = ""
    """What every run was given alike, such as `488 updates of 1,024 tokens`."""
    program: tuple[str, ...] = ()
    """The words that start the app, such as `python -m nmt_lab`."""
    arguments: tuple[str, ...] = ()
    """The overrides that the study was last run with, design and folder included."""

    @property
    def listed(self) -> bool:
        """Whether the user listed the points, which the sweeper then cannot fold."""
        given = any(word.lstrip("+").startswith("design.points=") for word in self.arguments)
        return given or self.model == "list"

    def margin_of(self, response: str) -> float | None:
        if self.margin is not None and response == self.responses[0].name:
            return self.margin
        return next((r.margin for r in self.responses if r.name == response), None)
