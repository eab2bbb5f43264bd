"""A run's answers and its people's, side by side as tables of people by items."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from experiments.library.questionnaires import Question
from experiments.observations import RunData
from experiments.validation.batteries import ACCURACY, Battery, can_answer
from experiments.validation.people import People
from simulacra_site.stats import fidelity
from simulacra_site.stats.fidelity import Fidelity, on_shared_cells, row_means

FLOOR = "Most common answer"


def compared_keys(battery: Battery, demographic: Iterable[str]) -> list[str]:
    left_out = set(demographic)
    return [key for key, each in battery.questions.items() if each.kind != "open" and key not in left_out]


def comparable(value: Any) -> Hashable:
    """Ticks in another order are the same answer."""
    return tuple(sorted(set(value))) if isinstance(value, list) else value


def most_common(question: Question, counts: Counter[Any]) -> Any:
    """Of comparable values. A tie goes to the earliest option, or the lowest number."""
    is_single = bool(question.options) and question.kind != "multiple"
    ordered = sorted(counts, key=question.options.index if is_single else None)
    return max(ordered, key=counts.__getitem__, default=None)


@dataclass(frozen=True)
class Numeric:
    """How an item's answers count as numbers."""

    # None for an item that is answered with a number.
    points: dict[str, float | None] | None
    bounds: tuple[float, float] | None

    def of(self, value: Any) -> float:
        number = value if self.points is None else self.points[value]
        return np.nan if number is None else float(number)


def _numeric(question: Question, battery: Battery) -> Numeric | None:
    if question.is_numeric:
        return Numeric(question.points if question.options else None, question.bounds)
    if battery.family == "games" and question.kind == "choice" and len(question.options) == 2:
        # The paper counts cooperating as 1, as it does giving everything.
        first, second = question.options
        is_first = first.casefold().startswith("coop")
        return Numeric({first: float(is_first), second: float(not is_first)}, (0, 1))
    return None


@dataclass(frozen=True)
class Side:
    """One method's answers, the floor's, or the second wave's. NaN wherever it or the first wave has none."""

    # The share of its answers that equal wave 1, for items with options.
    hits: np.ndarray
    # Its mean answer, for items that count as numbers.
    numbers: np.ndarray
    answered: np.ndarray


@dataclass(frozen=True)
class Measure:
    """A scale, or a numeric item outside any."""

    name: str
    columns: list[int]
    is_scale: bool


class Comparison:
    def __init__(self, data: RunData, people: People) -> None:
        self.data, self.people, self.battery = data, people, people.battery
        self.subjects = [each for each in data.subjects if each in people.groups]
        self.keys = compared_keys(self.battery, people.demographic)
        self.questions = [self.battery.questions[key] for key in self.keys]
        self.numerics = [_numeric(each, self.battery) for each in self.questions]
        self.shape = (len(self.subjects), len(self.keys))
        rows = {subject: row for row, subject in enumerate(self.subjects)}
        columns = {key: column for column, key in enumerate(self.keys)}
        self._cells = {
            (item.subject, item.key): (rows[item.subject], columns[item.key])
            for item in data.items
            if item.subject in rows and item.key in columns
        }
        self.waves: dict[int, dict[tuple[int, int], Any]] = {1: {}, 2: {}}
        # Answers that this run's version of their item does not offer.
        self.set_aside: Counter[str] = Counter()
        for each in people.answers:
            if cell := self._cells.get((each.subject, each.item)):
                if can_answer(self.questions[cell[1]], each.value):
                    self.waves[each.wave][cell] = comparable(each.value)
                else:
                    self.set_aside[each.item] += 1
        self.first, self.second = (self._side(self.waves[wave].items()) for wave in (1, 2))
        self._figures: dict[tuple[str, str], Fidelity] = {}

    @cached_property
    def methods(self) -> dict[str, Side]:
        """By label, the conditions that simulate people."""
        sides = {}
        for label, observations in self.data.by_condition.items():
            cells = [(self._cells.get((each.item.subject, each.item.key)), each) for each in observations]
            if any(cell for cell, _ in cells):
                sides[label] = self._side(
                    (cell, comparable(each.answer)) for cell, each in cells if cell and each.answered
                )
        return sides

    @cached_property
    def sides(self) -> dict[str, Side]:
        counts = [Counter[Any]() for _ in self.keys]
        for (_, column), value in self.waves[1].items():
            counts[column][value] += 1
        usual = [most_common(question, own) for question, own in zip(self.questions, counts, strict=True)]
        return {**self.methods, FLOOR: self._side((cell, usual[cell[1]]) for cell in self.waves[1])}

    def _side(self, answers: Iterable[tuple[tuple[int, int], Any]]) -> Side:
        given, hits, rated, sums = (np.zeros(self.shape) for _ in range(4))
        first = self.waves[1]
        for cell, value in answers:
            if cell not in first:
                continue
            given[cell] += 1
            hits[cell] += value == first[cell]
            if (numeric := self.numerics[cell[1]]) and not np.isnan(number := numeric.of(value)):
                rated[cell] += 1
                sums[cell] += number
        has_options = np.array([bool(each.options) for each in self.questions], dtype=bool)
        return Side(
            hits / np.where((given > 0) & has_options, given, np.nan),
            sums / np.where(rated > 0, rated, np.nan),
            given > 0,
        )

    @cached_property
    def measures(self) -> list[Measure]:
        """What a person's correlation and error are taken over. An item with no range cannot be put on 0 to 1."""
        found: dict[tuple[str, bool], list[int]] = {}
        for column, (question, numeric) in enumerate(zip(self.questions, self.numerics, strict=True)):
            if numeric and numeric.bounds:
                found.setdefault((question.scale or self.keys[column], bool(question.scale)), []).append(column)
        return [Measure(name, columns, is_scale) for (name, is_scale), columns in found.items()]

    @cached_property
    def categories(self) -> dict[str, list[int]]:
        """Those of more than one item with options."""
        found: dict[str, list[int]] = {}
        for column, question in enumerate(self.questions):
            if question.options and (name := question.category or question.scale):
                found.setdefault(name, []).append(column)
        return {name: columns for name, columns in found.items() if len(columns) > 1}

    def profiles(self, *sides: Side) -> list[np.ndarray]:
        """People by measures, from 0 to 1, each side over just the items that all of them answered."""
        return [self._profile(each) for each in on_shared_cells(*(side.numbers for side in sides))]

    def _profile(self, numbers: np.ndarray) -> np.ndarray:
        table = np.full((len(self.subjects), len(self.measures)), np.nan)
        for place, measure in enumerate(self.measures):
            keyed = np.column_stack([self._keyed(numbers, column) for column in measure.columns])
            table[:, place] = fidelity.scale_scores(keyed, len({self.questions[at].code for at in measure.columns}))
        return table

    def _keyed(self, numbers: np.ndarray, column: int) -> np.ndarray:
        numeric = self.numerics[column]
        assert numeric and numeric.bounds
        low, high = numeric.bounds
        share = (numbers[:, column] - low) / (high - low)
        return 1 - share if self.questions[column].reversed else share

    def by_person(self, figure: str, label: str) -> Fidelity:
        if (figure, label) not in self._figures:
            self._figures[figure, label] = self._by_person(figure, self.sides[label])
        return self._figures[figure, label]

    def _by_person(self, figure: str, side: Side) -> Fidelity:
        if figure == ACCURACY:
            return fidelity.accuracy(side.hits, self.second.hits)
        return fidelity.correlation(self.profiles(side, self.first), self.profiles(side, self.first, self.second))

    def own(self, figure: str) -> np.ndarray:
        """Each person against themselves, over everything that they answered twice."""
        return self._by_person(figure, self.second).raw

    def errors(self, side: Side) -> np.ndarray:
        """Each person's mean absolute error, as a share of the range."""
        given, first = self.profiles(side, self.first)
        return row_means(np.abs(given - first))

    def has(self, figure: str) -> bool:
        table = self.first.hits if figure == ACCURACY else self.profiles(self.first)[0]
        return bool(np.isfinite(table).any())

    @cached_property
    def gaps(self) -> Sequence[int]:
        """For each person with both dates, the days from the end of wave 1 to the end of wave 2."""
        last: dict[tuple[Hashable, int], Any] = {}
        for each in self.people.answers:
            if each.on:
                last[each.subject, each.wave] = max(each.on, last.get((each.subject, each.wave), each.on))
        return [(last[who, 2] - last[who, 1]).days for who in self.subjects if (who, 1) in last and (who, 2) in last]
