"""Which columns of a foreign table are the factors.

A factor repeats a few values. So do some columns that are no factors: the update count that
follows from a length limit, a label of the setting, or the operator. The design tells them apart,
since its columns are orthogonal, or nearly. Where it cannot, the user is asked and shown the likely
answer.
"""

import shlex
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from multirun_designs.console import listing
from multirun_designs.design import Design, aliases_of, coding
from multirun_designs.errors import UserError
from multirun_designs.tables.known import is_group
from multirun_designs.tables.levels import Levels, with_centre_points
from multirun_designs.tables.numbers import is_number

_MOSTLY_FILLED = 0.7
_TOO_ALIKE = 0.65
_MOST_CANDIDATES = 200
_MOST_LEVELS = 50
_MOST_EXPLAINED = 0.25
"""The share of a factor of several levels that the other factors may explain."""


@dataclass
class Recognised:
    factors: list[str]
    results: list[str] = field(default_factory=list)
    """Two-level columns that repeat a factor or do not fit the design, and stand among results."""


def recognise(columns: dict[str, Levels], outcomes: set[str]) -> Recognised:
    """`outcomes` are the columns that stand where results usually do."""
    filled = {n: c for n, c in columns.items() if c.values.notna().mean() >= _MOSTLY_FILLED}
    varied = {name: c for name, c in filled.items() if len(c.levels) > 1}
    if len(varied) > _MOST_CANDIDATES:
        raise _ambiguous(f"{len(varied):,} columns could be factors", [])
    before = {name for name in varied if name not in outcomes} or set(varied)
    centred = with_centre_points(varied)
    pairs = {name: c for name, c in varied.items() if len(c.levels) == 2 or name in centred}
    several = {name: c for name, c in varied.items() if name not in pairs}
    for name in (name for name in several if name in before):
        _refuse_typo(name, several[name], list(pairs))
    found = Recognised(list(pairs))
    if pairs:
        coded = pd.DataFrame({name: column.coded() for name, column in pairs.items()})
        settings = pd.DataFrame({n: c.values for n, c in pairs.items() if n in before}, coded.index)
        coded = coded[settings.notna().all(axis=1) & (coded != 0).any(axis=1)]
        _drop_twins(found, pairs, coded, outcomes)
        _drop_strangers(found, coded, outcomes)
    _add_several_levels(found, varied, several, before)
    if not found.factors:
        raise _ambiguous("No column repeats its values as a factor does", list(several)[:1])
    found.factors.sort(key=list(columns).index)
    return found


def crosses(column: Levels, points: pd.DataFrame) -> bool:
    """Whether the design is repeated at each value of `column`, as for languages or data sets."""
    kinds = column.values.nunique()
    if kinds < 2 or column.values[points.index].isna().any():
        return False
    cells = points.assign(**{"\0": column.values}).drop_duplicates()
    distinct = len(points.drop_duplicates())
    return distinct > 1 and len(cells) >= 0.8 * kinds * distinct


def _refuse_typo(name: str, column: Levels, others: list[str]) -> None:
    """A factor with one mistyped cell must not pass for a column of something else."""
    counts = column.values.value_counts()
    usual, rare = counts[counts > 2], counts[counts <= 2]
    even = len(usual) > 1 and usual.min() >= counts.sum() / (2 * len(usual))
    words = counts[[isinstance(level, str) and not is_number(level) for level in counts.index]]
    if 0 < words.sum() <= 2 and len(counts) < counts.sum() > 4 * words.sum():
        usual, rare, even = counts.drop(words.index), words, True
    if even and 0 < rare.sum() <= 2 and not (column.centre_scale or _has_axial_points(column)):
        line = column.values.index[column.values == rare.index[0]][0]
        raise _ambiguous(
            f"{name!r} is {listing(list(map(str, usual.index)), 'or')}, but {rare.index[0]!r} on "
            f"line {line}. Correct that cell if {name!r} is a factor",
            others,
        )


def _add_several_levels(
    found: Recognised, columns: dict[str, Levels], several: dict[str, Levels], before: set[str]
) -> None:
    """Those of fewest levels first, so that a label of the settings meets all that it labels."""
    doubts, two_level = [], bool(found.factors)
    recurring = [name for name, column in several.items() if max(column.counts) > 1]
    for name in sorted(recurring, key=lambda name: (is_group(name), len(several[name].levels))):
        kept = {other: columns[other] for other in found.factors}
        points = pd.DataFrame({other: column.values for other, column in kept.items()})
        if kept and is_group(name) and crosses(several[name], points):
            continue
        explained = _explained(several[name], list(kept.values()))
        exact = bool(kept) and explained < 1e-9 and len(set(several[name].counts)) == 1
        fits = exact or (name in before and explained <= _MOST_EXPLAINED)
        if fits and _is_planned(several[name]):
            found.factors.append(name)
        elif name in before and not (two_level or labels(several[name], points)):
            doubts.append(name)
    if doubts:
        likely = found.factors + [name for name in doubts if not _is_planned(several[name])]
        raise _ambiguous(f"Columns that do not fit the design: {listing(doubts)}", likely)


def _is_planned(column: Levels) -> bool:
    """Whether its values recur as the levels of a design do, and not as rounded results do."""
    counts = column.counts
    if column.numeric and (len(counts) == 3 < sum(counts) or _has_axial_points(column)):
        return True
    even = max(counts) <= 2 * min(counts) or not column.numeric
    return even and min(counts) > 1 and len(counts) <= _MOST_LEVELS


def _has_axial_points(column: Levels) -> bool:
    """Five numbers that lie and recur alike on both sides of the third, but for a lost run."""
    if not column.numeric or len(column.levels) != 5 or sum(column.counts) < 8:
        return False
    codes, counts = coding("", column.levels).coded(column.levels), np.array(column.counts)
    return bool(np.abs(codes + codes[::-1]).max() < 0.25 and abs(counts - counts[::-1]).max() <= 1)


def _explained(column: Levels, others: list[Levels]) -> float:
    """The largest share of any contrast of `column` that the main effects of `others` explain."""
    present = pd.concat([each.values for each in (column, *others)], axis=1).notna().all(axis=1)
    if not others or not present.any():
        return float(bool(others))
    own, rest = (
        np.hstack([_regressors(each)[present] for each in some]) for some in ([column], others)
    )
    bases = []
    for matrix in (own, rest):
        vectors, sizes, _ = np.linalg.svd(matrix - matrix.mean(axis=0), full_matrices=False)
        bases.append(vectors[:, sizes > 1e-9])
    return float(np.linalg.svd(bases[0].T @ bases[1], compute_uv=False).max(initial=0) ** 2)


def _regressors(column: Levels) -> np.ndarray:
    """The rank of a number, or an indicator for each level of text."""
    ranks = pd.Index(column.levels).get_indexer(column.values)[:, None]
    return (ranks if column.numeric else ranks == np.arange(len(column.levels))).astype(float)


def labels(column: Levels, points: pd.DataFrame) -> bool:
    """Whether it only names the settings of several factors, as JMP's Pattern does."""
    return points.shape[1] > 1 and bool(points.groupby(column.values).nunique().max(axis=None) == 1)


def _drop_twins(
    found: Recognised, columns: dict[str, Levels], coded: pd.DataFrame, outcomes: set[str]
) -> None:
    """Of columns that always change together, keep the one that is plainly the factor."""
    doubts = []
    signs = coded.to_numpy(float)
    shared = np.abs(signs).T @ np.abs(signs)
    twins = np.triu((np.abs(signs.T @ signs) == shared) & (shared > 0), 1)
    for first, second in coded.columns.to_numpy()[np.argwhere(twins)]:
        if first not in found.factors or second not in found.factors:
            continue
        short, long = sorted((first, second), key=len)
        same = columns[short].levels == columns[long].levels
        if same and long.endswith((f".{short}", f"/{short}")):
            found.factors.remove(long)
            continue
        found.factors.remove(second)
        if second in outcomes and first not in outcomes:
            found.results.append(second)
        else:
            doubts.append(f"{first!r} and {second!r}")
    if doubts:
        together = f"{'; '.join(doubts)} always change together, so only one can be a factor"
        raise _ambiguous(together, found.factors)


def _drop_strangers(found: Recognised, coded: pd.DataFrame, outcomes: set[str]) -> None:
    """Find columns that are no part of the design which the others form."""
    kept = _design_columns(coded[found.factors], outcomes)
    strangers = [name for name in found.factors if name not in kept]
    if not strangers:
        return
    names = ", ".join(strangers)
    if not kept or not outcomes.issuperset(strangers) or not outcomes.isdisjoint(kept):
        raise _ambiguous(f"Two-level columns that do not fit the design: {names}", kept)
    found.factors = kept
    found.results += strangers


def _design_columns(coded: pd.DataFrame, outcomes: set[str]) -> list[str]:
    names = list(coded)
    if not _overlap(coded.drop_duplicates()).to_numpy().any():
        return names
    kept = list(names)
    while kept and (overlap := _overlap(coded[kept]).sum()).any():
        kept.remove(overlap[::-1].idxmax())
    if 2 * len(kept) > len(names):
        return kept
    # Missing runs disturb every column a little, and a stranger disturbs some a lot.
    worst = _overlap(coded).max()
    settings = [name for name in names if name not in outcomes] or names
    whole = aliases_of(Design(tuple(names), coded.to_numpy())).nearly_regular
    return [name for name in (names if whole else settings) if worst[name] < _TOO_ALIKE]


def _overlap(coded: pd.DataFrame) -> pd.DataFrame:
    """For each column, its imbalance and its likeness to every other, from 0 to 1."""
    values = coded.to_numpy()
    products = np.abs(values.T @ values).astype(float)
    np.fill_diagonal(products, np.abs(values.sum(axis=0)))
    return pd.DataFrame(products / len(values), columns=coded.columns)


def _ambiguous(cause: str, likely: list[str]) -> UserError:
    example = f", such as: --factors {shlex.join(likely)}" if likely else "."
    return UserError(f"The factors are ambiguous. {cause}. --factors settles it{example}")
