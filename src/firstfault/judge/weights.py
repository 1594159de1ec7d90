"""Evidence, and what it weighs. The weights, with what each name means, stand in `data/weights.toml`."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Generic, TypeVar

from msgspec import Struct

from firstfault.datafiles import convert, read_toml
from firstfault.model import Reason

Subject = TypeVar("Subject")
PATH = os.path.join(os.path.dirname(__file__), "data", "weights.toml")


class Weight(Struct, forbid_unknown_fields=True, frozen=True):
    weight: float
    says: str
    set: float | None = None  # where `weight` is fitted: the value from which the fit starts


class Weights(Struct, forbid_unknown_fields=True, frozen=True):
    harm: dict[str, Weight]
    outcome: dict[str, Weight]
    cause: dict[str, Weight]
    thresholds: dict[str, Weight]


@cache
def built_in_weights() -> Weights:
    return convert(read_toml(PATH), Weights, PATH)


class Seen(Struct, frozen=True, gc=False):
    """Evidence that rests on another line than its subject's, or that comes by degrees."""

    line: int | None = None
    degree: float = 1


class Weighed(Struct, frozen=True, gc=False):
    name: str
    degree: float
    weight: float  # with the degree applied
    says: str
    line: int | None

    def as_reason(self, about: str = "evidence") -> Reason:
        where = f" (line {self.line})" if self.line else ""
        return Reason(about, f"{self.weight:+.1f} {self.name}: {self.says}{where}")


def total(evidence: Iterable[Weighed]) -> float:
    return sum([piece.weight for piece in evidence])


class Question(Generic[Subject]):
    """The evidence for one question: pure functions, each named as its weight is."""

    def __init__(self) -> None:
        self.functions: dict[str, Callable[[Subject], Seen | bool | None]] = {}

    def evidence(self, function: Callable[[Subject], Seen | bool | None]) -> None:
        self.functions[function.__name__.strip("_").replace("_", "-")] = function

    def weigh(self, subject: Subject, weights: Mapping[str, Weight]) -> list[Weighed]:
        """The weightiest first. Evidence that has no weight is switched off."""
        found = []
        for name, function in self.functions.items():
            if (seen := function(subject)) and (entry := weights.get(name)):
                if seen is True:
                    found.append(Weighed(name, 1, entry.weight, entry.says, None))
                elif seen.degree:
                    found.append(
                        Weighed(name, seen.degree, seen.degree * entry.weight, entry.says, seen.line)
                    )
        return sorted(found, key=lambda piece: -abs(piece.weight))
