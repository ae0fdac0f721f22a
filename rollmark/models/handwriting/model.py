"""Everything that training learns, and the file that ships it."""

from dataclasses import dataclass, fields
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from rollmark.models.handwriting.habits import Population
from rollmark.models.handwriting.metric import Metric
from rollmark.models.handwriting.texture import Vocabulary
from rollmark.models.weights import SHIPPED

NAME = "handwriting-calibration"
WEIGHTS = SHIPPED / "handwriting-weights.npz"
Part = TypeVar("Part", Vocabulary, Metric, Population)


@dataclass(frozen=True, slots=True)
class Model:
    vocabularies: dict[str, Vocabulary]
    metric: Metric
    population: Population

    def arrays(self) -> dict[str, NDArray[Any]]:
        parts: dict[str, Any] = {f"words.{name}": v for name, v in self.vocabularies.items()}
        parts |= {"metric": self.metric, "population": self.population}
        return {
            f"{name}.{field.name}": getattr(part, field.name)
            for name, part in parts.items()
            for field in fields(part)
        }


@cache
def shipped_model() -> Model:
    arrays = dict(np.load(WEIGHTS))

    def part(kind: type[Part], name: str) -> Part:
        stored = (arrays[f"{name}.{field.name}"] for field in fields(kind))
        values: list[Any] = [a.astype(np.float32) if a.dtype.kind == "f" else a for a in stored]
        return kind(*values)

    names = [key.split(".")[1] for key in arrays if key.endswith(".words")]
    return Model(
        {name: part(Vocabulary, f"words.{name}") for name in names},
        part(Metric, "metric"),
        part(Population, "population"),
    )
