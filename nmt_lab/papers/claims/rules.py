"""The claims as tests on contrasts. Nothing here depends on what the runs gave.

The paper measured token accuracy, and this lab ranks runs by its primary response. So every claim
about quality is tested on both.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from multirun_designs import Analysis
from multirun_designs.app import within
from nmt_lab.papers.claims.best import EachIsBeaten
from nmt_lab.papers.claims.logic import All, AnyOf, ByResponse, Gain, Least, NoLoss, Test
from nmt_lab.papers.claims.measured import GAP, LOSS, TRAIN_ACC, VALID_ACC, Measured, at

SOURCE, TARGET, KEY, VALUE, HEADS = FACTORS = (
    *("src_embed", "tgt_embed", "key_dim", "value_dim", "heads"),
)
SURVIVAL = "key × heads"


@dataclass(frozen=True)
class Claim:
    number: str
    statement: str
    rule: str
    test: Test
    parts: tuple["Claim", ...] = ()
    """If there are any, `test` is that all of them hold."""


def claims(
    design: Analysis, settings: Sequence[dict[str, Any]], splits: Analysis | None = None
) -> list[Claim]:
    """`settings` are those of the design, and `splits` are runs at a fixed d_k + d_v."""
    measured = (Measured.as_quality(design, n) for n in dict.fromkeys([design.primary, VALID_ACC]))
    each = [_Tests(one, settings, splits) for one in measured if one.known]

    def on_both(test: Callable[[_Tests], Test], *, every: bool = False) -> Test:
        return ByResponse([test(tests) for tests in each], every)

    stable = Claim(
        "3a",
        "Equal dimensions are a stable default",
        "Supported if, in every pair and on both responses, equal dimensions are shown to lose "
        "less than the margin to unequal ones of the same mean size. Contradicted if they are "
        "shown to lose more in one.",
        on_both(_Tests.stable_default, every=True),
    )
    not_best = Claim(
        "3b",
        "Equal dimensions are not always the best",
        "Supported if, in some pair, an unequal setting is shown to beat every equal one beside "
        "it. Contradicted if each is shown to lose to one, in every pair.",
        on_both(_Tests.not_always_best),
    )
    unequal = Claim(
        "4a",
        "The response to unequal dimensions depends on the language",
        "Supported if one of its contrasts is shown to differ between two pairs.",
        on_both(_Tests.unequal_by_pair),
    )
    key_heads = Claim(
        "4b",
        "The key × heads interaction depends on the language",
        "Supported if it is shown to differ between two pairs.",
        on_both(_Tests.key_heads_by_pair),
    )
    return [
        Claim(
            "1",
            "A larger target embedding improves validation results in every pair",
            "Supported if a gain is shown in every pair. Contradicted if a loss is shown in one.",
            on_both(_Tests.target),
        ),
        Claim(
            "2",
            "A larger source embedding overfits in every pair",
            "Supported if, in every pair, training accuracy is shown to rise, the gap to widen, "
            "and validation loss or accuracy to worsen. Contradicted if the opposite of one of "
            "these is shown in one pair.",
            _overfitting(design),
        ),
        _both(
            "3",
            "Equal key and value dimensions are a stable default, but not always the best",
            stable,
            not_best,
        ),
        _both(
            "4",
            "The response to unequal dimensions, and the key × heads interaction, depend on the "
            "language",
            unequal,
            key_heads,
        ),
        Claim(
            "5",
            "No one configuration is best for all pairs",
            "Supported if every configuration of the design is shown to be beaten in some pair. "
            "Contradicted if one is shown to beat every rival in every pair.",
            on_both(_Tests.no_best),
        ),
        Claim(
            SURVIVAL,
            "Key × heads survives being separated from source × target",
            "Supported if, free of aliases, it is shown in some pair or on average, with either "
            "sign.",
            on_both(_Tests.survival),
        ),
    ]


def _both(number: str, statement: str, *parts: Claim) -> Claim:
    rule = "Supported if both parts are, contradicted if either is, and mixed if they disagree."
    return Claim(number, statement, rule, All([part.test for part in parts]), parts)


def _overfitting(design: Analysis) -> Test:
    def change(response: str, pair: str, sign: int = 1) -> Test:
        measured = Measured(design, response)
        name = f"the {'rise' if sign > 0 else 'fall'} with a larger {SOURCE}{within(pair)}"
        return measured.gain(name, measured.effect(SOURCE), {pair: sign})

    tests: list[Test] = []
    for pair in design.groups:
        worse = AnyOf([change(LOSS, pair), change(VALID_ACC, pair, -1)])
        tests += [change(TRAIN_ACC, pair), change(GAP, pair), worse]
    return _in_every_pair(Measured(design, TRAIN_ACC), tests)


def _in_every_pair(measured: Measured, tests: Sequence[Test]) -> Test:
    """One pair can refute such a claim, but not show it."""
    return All(tests if len(measured.pairs) > 1 else [*tests, _one_pair(measured)])


def _one_pair(measured: Measured) -> Gain:
    return measured.untestable("other pairs", "the study has one pair")


def _differences(measured: Measured, name: str, expression: str) -> list[Test]:
    """Either sign would do, so the larger stands first: the error rates are two-sided."""
    tests: list[Test] = []
    for one, other in combinations(measured.pairs, 2):
        both = (
            measured.gain(f"{name}, in {a} minus in {b},", expression, {a: 1, b: -1})
            for a, b in ((one, other), (other, one))
        )
        tests.append(max(both, key=lambda gain: gain.estimate.value))
    return tests or [_one_pair(measured)]


class _Tests:
    """The tests on one response."""

    def __init__(
        self, measured: Measured, settings: Sequence[dict[str, Any]], splits: Analysis | None
    ) -> None:
        self._measured, self._settings = measured, settings
        self._splits = replace(measured, analysis=splits or measured.analysis)
        self._split_gains = _split_gains(splits) if splits and self._splits.known else {}
        self._equal_exists = measured.levels(KEY) == measured.levels(VALUE)

    def target(self) -> Test:
        gains = _by_pair(self._measured, f"the effect of {TARGET}", self._measured.effect(TARGET))
        return _in_every_pair(self._measured, gains)

    def stable_default(self) -> Test:
        name, equal = "equal minus unequal dimensions", self._measured.effect(KEY, VALUE)
        gains = _by_pair(self._measured, name, equal) if self._equal_exists else [self._no_equal()]
        if self._split_gains:
            mean = f"-({' + '.join(self._split_gains.values())}) / {len(self._split_gains)}"
            gains += _by_pair(self._splits, "the equal split minus the mean of the others", mean)
        return All([NoLoss(g.name, g.estimate, g.response, g.margin) for g in gains])

    def not_always_best(self) -> Test:
        tests: list[Test] = [] if self._equal_exists else [self._no_equal()]
        small, large = self._measured.levels(KEY)
        for larger, smaller in ((KEY, VALUE), (VALUE, KEY)) if self._equal_exists else ():
            against = [
                _by_pair(
                    self._measured,
                    f"a large {larger} with a small {smaller}, minus both {word}",
                    f"{at({larger: large, smaller: small})} - {at({KEY: size, VALUE: size})}",
                )
                for word, size in (("small", small), ("large", large))
            ]
            tests += map(Least, zip(*against, strict=True))
        for name, expression in self._split_gains.items():
            tests += _by_pair(self._splits, name, expression)
        return AnyOf(tests)

    def unequal_by_pair(self) -> Test:
        measured = self._measured
        lean = f"{measured.effect(KEY)} - {measured.effect(VALUE)}"
        tests = _differences(measured, "a large key against a large value", lean)
        if self._equal_exists:
            equal = measured.effect(KEY, VALUE)
            tests += _differences(measured, "equal against unequal dimensions", equal)
        for name, expression in self._split_gains.items() if len(self._splits.pairs) > 1 else ():
            tests += _differences(self._splits, name, expression)
        return AnyOf(tests)

    def key_heads_by_pair(self) -> Test:
        return AnyOf(_differences(self._measured, SURVIVAL, self._measured.effect(KEY, HEADS)))

    def no_best(self) -> Test:
        if len(self._measured.pairs) < 2 or len(self._settings) < 2:
            return _one_pair(self._measured)
        return EachIsBeaten(self._measured, self._settings)

    def survival(self) -> Test:
        term = self._measured.effect(KEY, HEADS)
        plain = with_average(self._measured, SURVIVAL, term)
        turned = with_average(self._measured, f"the negative of {SURVIVAL}", f"-({term})")
        return AnyOf([b if a.estimate.value < 0 else a for a, b in zip(plain, turned, strict=True)])

    def _no_equal(self) -> Gain:
        why = f"{KEY} and {VALUE} have different levels"
        return self._measured.untestable("equal dimensions", why)


def _by_pair(measured: Measured, name: str, expression: str) -> list[Gain]:
    return [measured.gain(name + within(pair), expression, pair) for pair in measured.pairs]


def with_average(measured: Measured, name: str, expression: str) -> list[Gain]:
    gains = _by_pair(measured, name, expression)
    return [*gains, measured.gain(f"{name} on average", expression, "")] if gains[1:] else gains


def _split_gains(splits: Analysis) -> dict[str, str]:
    """Each unequal split minus the equal one, by its name."""
    keys, values = (Measured(splits, splits.primary).levels(name) for name in (KEY, VALUE))
    sizes = list(zip(keys, reversed(values), strict=True))
    equal = next(at({KEY: key, VALUE: value}) for key, value in sizes if key == value)
    return {
        f"the split {k:g} + {v:g} minus the equal one": f"{at({KEY: k, VALUE: v})} - {equal}"
        for k, v in sizes
        if k != v
    }
