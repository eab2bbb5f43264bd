"""From answers to trait scores between 0 and 1. A sitting is one subject going through the inventory once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

import numpy as np

from experiments.models import Run
from experiments.observations import Observation, RunData
from experiments.reports.values import Cell
from simulacra_site.stats.grouping import grouped
from simulacra_site.stats.intervals import Estimate, mean_interval
from simulacra_site.stats.scales import cronbach_alpha, scale_score
from simulation.methods.ocean import TRAITS

HEADINGS = [trait.capitalize() for trait in TRAITS]
# For each trait, its keyed answers in the inventory's order; None where there is no answer.
Sitting = Mapping[str, Sequence[float | None]]


def sittings_of(observations: Iterable[Observation]) -> list[Sitting]:
    """Of one subject under one condition."""
    sittings: list[Sitting] = []
    for own in grouped(observations, lambda each: each.repetition).values():
        by_trait = grouped(sorted(own, key=lambda each: each.item.position), lambda each: each.item.data["trait"])
        sittings.append({trait: [each.score for each in by_trait.get(trait, [])] for trait in TRAITS})
    return sittings


def trait_score(answers: Sequence[float | None]) -> float | None:
    score = scale_score(answers)
    return None if score is None else (score - 1) / 4


def profiles_of(sittings: Iterable[Sitting]) -> np.ndarray:
    """A row for each sitting that has a score on all five traits."""
    rows = [[trait_score(sitting[trait]) for trait in TRAITS] for sitting in sittings]
    return np.array([row for row in rows if None not in row], dtype=float).reshape(-1, len(TRAITS))


def frozen_people(title: str, keyed: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Each person's sum on each trait, which is all that a report needs of them."""
    return {
        "title": title,
        "items": [keyed[trait].shape[1] for trait in TRAITS],
        "sums": [" ".join(map(str, keyed[trait].sum(axis=1).tolist())) for trait in TRAITS],
        "alpha": [cronbach_alpha(keyed[trait]).value for trait in TRAITS],
    }


@dataclass(frozen=True)
class Design:
    """What a run froze."""

    run: Run

    @cached_property
    def names(self) -> list[str]:
        return [each["name"] for each in self.run.materials["targets"]]

    @cached_property
    def targets(self) -> np.ndarray:
        return np.array([each["vector"] for each in self.run.materials["targets"]], dtype=float)

    @cached_property
    def people(self) -> np.ndarray | None:
        if not (frozen := self.run.materials["people"]):
            return None
        sums = np.array([each.split() for each in frozen["sums"]], dtype=float).T
        return np.asarray((sums / frozen["items"] - 1) / 4)


@dataclass(frozen=True)
class Taker:
    """One subject under one condition."""

    condition: str
    subject: UUID
    name: str
    # Its place among the targets. None for a character.
    target: int | None
    sittings: list[Sitting]

    @cached_property
    def profiles(self) -> np.ndarray:
        return profiles_of(self.sittings)

    def trait(self, trait: str) -> float | None:
        scores = [score for sitting in self.sittings if (score := trait_score(sitting[trait])) is not None]
        return float(np.mean(scores)) if scores else None

    def cell(self, value: float | int | None, digits: int = 2, trait: str = "") -> Cell:
        return Cell(
            value, digits, {"condition": self.condition, "subject": self.subject} | ({"tag": trait} if trait else {})
        )


# By condition.
Takers = Mapping[str, Sequence[Taker]]


def takers_of(data: RunData, design: Design) -> dict[str, list[Taker]]:
    def taker(label: str, own: list[Observation]) -> Taker:
        item = own[0].item
        target = None if item.data["prototype"] is None else design.names.index(item.data["prototype"])
        return Taker(label, item.subject, item.subject_name, target, sittings_of(own))

    return {
        label: sorted(
            (taker(label, own) for own in grouped(observations, lambda each: each.item.subject).values()),
            key=lambda each: (each.target or 0, each.name),
        )
        for label, observations in data.by_condition.items()
    }


def over_subjects(values: Iterable[float | None]) -> Estimate:
    return mean_interval([each for each in values if each is not None])
