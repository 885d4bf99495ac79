"""The claims as tests on contrasts. Nothing here depends on what the runs gave."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from multirun_designs.report.naming import response_label, within
from multirun_designs.spec import Spec
from nmt_lab.papers.claims.best import EachIsBeaten
from nmt_lab.papers.claims.contrasts import Contrast, Measured, mean
from nmt_lab.papers.claims.logic import All, AnyOf, Gain, NoLoss, Test, untestable

SOURCE, TARGET, KEY, VALUE, HEADS = FACTORS = (
    *("src_embed", "tgt_embed", "key_dim", "value_dim", "heads"),
)
ACCURACY_MARGIN = 0.005
"""Half a point of token accuracy."""
SURVIVAL = "key × heads"

Runs = tuple[pd.DataFrame, Spec]
ByPair = Callable[[str], Contrast]


@dataclass(frozen=True)
class Claim:
    number: str
    statement: str
    rule: str
    test: Test
    parts: tuple["Claim", ...] = ()
    """If there are any, `test` is that all of them hold."""


def _both(number: str, statement: str, *parts: Claim) -> Claim:
    rule = "Supported if both parts are, and contradicted if either is."
    return Claim(number, statement, rule, All([part.test for part in parts]), parts)


class Rules:
    def __init__(self, factorial: Runs, splits: Runs | None = None) -> None:
        """`splits` are runs at a fixed d_k + d_v."""
        self._table, self._spec = factorial
        primary = self._spec.responses[0]
        sense = -1 if primary.goal == "min" else 1
        self._name = "lower " * (sense < 0) + response_label(self._spec, primary.name)
        self._margin = self._spec.margin or 0.0
        self.measured = Measured(*factorial, primary.name, sense)
        self._pairs = self.measured.pairs
        self._splits = splits and Measured(*splits, primary.name, sense)
        self._levels = {
            f.name: sorted(map(float, f.levels)) for f in self._spec.factors if f.name in FACTORS
        }

    def claims(self) -> list[Claim]:
        return [
            self._target(),
            self._source(),
            _both(
                "3",
                "Equal key and value dimensions are a stable default, but not always the best",
                self._default(),
                self._not_always_best(),
            ),
            _both(
                "4",
                "The response to unequal dimensions, and the key × heads interaction, depend on "
                "the language",
                self._unequal_by_pair(),
                self._key_heads_by_pair(),
            ),
            self._no_best(),
            self._survival(),
        ]

    def _target(self) -> Claim:
        tests = [
            self._gain(f"the effect of {TARGET}{within(pair)}", self.measured.effect(pair, TARGET))
            for pair in self._pairs
        ]
        return Claim(
            "1",
            "A larger target embedding improves validation results in every pair",
            "Supported if a gain is shown in every pair. Contradicted if it is ruled out in one.",
            self._in_every_pair(tests),
        )

    def _source(self) -> Claim:
        tests = []
        for change, response, sense in (("rise", "train_acc", 1), ("fall", "valid_acc", -1)):
            measured = Measured(self._table, self._spec, response, sense)
            label = response_label(self._spec, response)
            for pair in self._pairs:
                name = f"the {change} with a larger {SOURCE}{within(pair)}"
                tests.append(Gain(name, measured.effect(pair, SOURCE), label, ACCURACY_MARGIN))
        return Claim(
            "2",
            "A larger source embedding overfits in every pair",
            "Supported if training accuracy is shown to rise and validation accuracy to fall in "
            "every pair, and contradicted if either is ruled out in one.",
            self._in_every_pair(tests),
        )

    def _default(self) -> Claim:
        contrasts = {
            f"equal minus unequal dimensions{within(pair)}": self._equal_minus_unequal(pair)
            for pair in self._pairs
        }
        for pair in self._splits.pairs if self._splits else ():
            losses = [each(pair) for each in self._split_gains().values()]
            contrasts[f"the equal split minus the mean of the others{within(pair)}"] = (
                mean(losses) * -1
            )
        return Claim(
            "3a",
            "Equal dimensions are a stable default",
            "Supported if, in every pair, equal dimensions are shown to lose less than the margin "
            "to unequal ones of the same mean size. Contradicted if a loss is shown in one.",
            All([NoLoss(name, each, self._name, self._margin) for name, each in contrasts.items()]),
        )

    def _not_always_best(self) -> Claim:
        tests: list[Test] = []
        for pair in self._pairs:
            for larger, smaller in ((KEY, VALUE), (VALUE, KEY)):
                equal = self._equal_minus_unequal(pair)
                gains = {
                    "small": self.measured.effect(pair, larger) - equal,
                    "large": self.measured.effect(pair, smaller) * -1 - equal,
                }
                name = f"a large {larger} with a small {smaller}, minus both"
                tests.append(
                    All(
                        [self._gain(f"{name} {size}{within(pair)}", g) for size, g in gains.items()]
                    )
                )
        for pair in self._splits.pairs if self._splits else ():
            gains_by_split = self._split_gains().items()
            tests += [self._gain(name + within(pair), each(pair)) for name, each in gains_by_split]
        return Claim(
            "3b",
            "Equal dimensions are not always the best",
            "Supported if, in some pair, an unequal setting is shown to beat every equal one "
            "beside it. Contradicted if that is ruled out for each, in every pair.",
            AnyOf(tests),
        )

    def _unequal_by_pair(self) -> Claim:
        def lean(pair: str) -> Contrast:
            return self.measured.effect(pair, KEY) - self.measured.effect(pair, VALUE)

        tests = self._differences("equal minus unequal dimensions", self._equal_minus_unequal)
        if len(self._pairs) > 1:
            tests += self._differences("a large key minus a large value", lean)
        if self._splits and len(self._splits.pairs) > 1:
            for name, each in self._split_gains().items():
                tests += self._differences(name, each, self._splits.pairs)
        return Claim(
            "4a",
            "The response to unequal dimensions depends on the language",
            "Supported if one of its contrasts is shown to differ between two pairs, and "
            "contradicted if every such difference is ruled out.",
            AnyOf(tests),
        )

    def _key_heads_by_pair(self) -> Claim:
        return Claim(
            "4b",
            "The key × heads interaction depends on the language",
            "Supported if it is shown to differ between two pairs, and contradicted if every such "
            "difference is ruled out.",
            AnyOf(self._differences(SURVIVAL, lambda pair: self.measured.effect(pair, KEY, HEADS))),
        )

    def _no_best(self) -> Claim:
        several = len(self._pairs) > 1
        return Claim(
            "5",
            "No one configuration is best for all pairs",
            "Supported if every configuration of the design is shown to be beaten in some pair. "
            "Contradicted if, for one, that is ruled out against every rival in every pair.",
            EachIsBeaten(self.measured, self._name, self._margin) if several else self._one_pair(),
        )

    def _survival(self) -> Claim:
        each = {within(pair): self.measured.effect(pair, KEY, HEADS) for pair in self._pairs}
        if len(each) > 1:
            each[" on average"] = mean(list(each.values()))
        tests = [
            self._gain(f"{SURVIVAL}{where}, with its sign reversed,", contrast * -1)
            if contrast.value < 0
            else self._gain(f"{SURVIVAL}{where}", contrast)
            for where, contrast in each.items()
        ]
        return Claim(
            SURVIVAL,
            "Key × heads survives being separated from source × target",
            "Supported if, free of aliases, it is shown in some pair or on average, with either "
            "sign. Contradicted if it is ruled out in all of them.",
            AnyOf(tests),
        )

    def _gain(self, name: str, contrast: Contrast) -> Test:
        return Gain(name, contrast, self._name, self._margin)

    def _one_pair(self) -> Test:
        return untestable("other pairs", self._name, "the study has one pair")

    def _in_every_pair(self, tests: Sequence[Test]) -> Test:
        """One pair can refute such a claim, but not show it."""
        return All([*tests, *[self._one_pair()] * (len(self._pairs) < 2)])

    def _differences(self, name: str, each: ByPair, pairs: Sequence[str] = ()) -> list[Test]:
        """Either sign would do, so the larger stands first: the error rates are two-sided."""
        tests = []
        for two in combinations(pairs or self._pairs, 2):
            first, second = two[::-1] if each(two[0]).value < each(two[1]).value else two
            tests.append(
                self._gain(
                    f"the gap between {first} and {second} in {name}", each(first) - each(second)
                )
            )
        return tests or [self._one_pair()]

    def _equal_minus_unequal(self, pair: str) -> Contrast:
        if self._levels[KEY] != self._levels[VALUE]:
            return Contrast(lacking=f"{KEY} and {VALUE} have different levels")
        return self.measured.effect(pair, KEY, VALUE)

    def _split_gains(self) -> dict[str, ByPair]:
        splits = self._splits
        assert splits is not None
        sizes = [(each[KEY], each[VALUE]) for each in splits.settings]
        equal = next(index for index, (key, value) in enumerate(sizes) if key == value)

        def gain(index: int) -> ByPair:
            return lambda pair: splits.at(pair, index) - splits.at(pair, equal)

        return {
            f"the split {key:g} + {value:g} minus the equal one": gain(index)
            for index, (key, value) in sorted(enumerate(sizes), key=lambda each: each[1])
            if index != equal
        }
