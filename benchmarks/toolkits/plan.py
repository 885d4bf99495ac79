"""Read `recipes.yaml` and lists of candidate recipes."""

from pathlib import Path
from typing import Any, Literal, TypeVar

import yaml
from omegaconf import OmegaConf
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from benchmarks.toolkits.job import Search, Shape
from multirun_designs.errors import UserError
from nmt_lab.settings import Count, Positive, Share, settings

T = TypeVar("T")

RECIPES = Path(__file__).parents[1] / "recipes.yaml"


class Recipe(BaseModel):
    """A budget, and any settings in the toolkit's own names."""

    model_config = ConfigDict(extra="allow", frozen=True)
    steps: Count
    batch_tokens: Count
    precision: Literal["fp32", "bf16"] | None = None
    """None is bf16 where the hardware has it."""
    seed: Count | None = None


@settings
class Window:
    warm_up: Count
    steps: dict[str, Count]
    rounds: dict[str, Count]


@settings
class Train:
    batch_tokens: Count
    small: Window
    base: Window
    settings: dict[str, dict[str, Any]]


@settings
class TimeToBleu:
    goal: Positive
    check_every: Count
    first_check: Share
    seed: Count
    recipes: dict[str, dict[str, Recipe]]


@settings
class Decode:
    search: Search
    rounds: Count
    batch_sizes: dict[str, list[Count]]


@settings
class Plan:
    shapes: dict[str, Shape]
    train: Train
    time_to_bleu: TimeToBleu
    decode: Decode


def read(path: Path, kind: type[T]) -> T:
    try:
        values = OmegaConf.to_container(OmegaConf.load(path), resolve=True)
        return TypeAdapter(kind).validate_python(values)
    except (OSError, yaml.YAMLError, ValidationError) as error:
        raise UserError(f"Cannot read {path}: {error}") from error
