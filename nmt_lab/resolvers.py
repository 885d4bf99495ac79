"""What `conf/` can compute, so that a design's rows follow the config that they vary."""

from fractions import Fraction

from omegaconf import DictConfig, OmegaConf

from multirun_designs import UserError


def times(size: object, factor: int | str) -> int:
    """`${times:64,1/4}` is 16."""
    if not isinstance(size, int):
        raise UserError(f"{size} is not a whole number.")
    product = size * Fraction(factor)
    if product.denominator != 1:
        raise UserError(
            f"the design needs {factor} of {size}, which is not a whole number. "
            f"Use a multiple of {Fraction(factor).denominator} in place of {size}."
        )
    return int(product)


def budget_times(factor: int, *, _root_: DictConfig) -> dict[str, int]:
    """The `train` settings that multiply the budget, be it updates or epochs."""
    unit = "epochs" if _root_.train.steps is None else "steps"
    return {unit: times(_root_.train[unit], factor)}


def register() -> None:
    for resolver in (times, budget_times):
        OmegaConf.register_new_resolver(resolver.__name__, resolver, replace=True)
