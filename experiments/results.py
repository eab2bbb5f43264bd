"""A run's figures. The subject is the unit: each gets one total per condition, and intervals are over those."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from experiments.instruments.base import Instrument
from experiments.instruments.registry import INSTRUMENTS
from experiments.models import Condition, Run
from experiments.observations import Observation, RunData, load_run_data
from experiments.validation.people import load_people
from simulacra_site.llm.models import Outcome
from simulacra_site.stats.comparisons import Comparison, paired_comparisons
from simulacra_site.stats.grouping import grouped
from simulacra_site.stats.intervals import Estimate, mean_interval


@dataclass(frozen=True)
class Figures:
    """One condition's totals, or one floor's."""

    label: str
    by_subject: dict[UUID, float]
    estimate: Estimate
    splits: dict[str, Estimate]


@dataclass(frozen=True)
class ConditionResult:
    condition: Condition
    figures: Figures
    # Blank counts the trials that have no response.
    outcomes: Counter[str]
    degraded: int
    # Without the degraded responses; None if there are none.
    undegraded: Estimate | None

    @property
    def trials(self) -> int:
        return self.outcomes.total()

    @property
    def unanswered(self) -> int:
        return self.trials - self.outcomes[Outcome.ANSWERED]


@dataclass(frozen=True)
class Results:
    instrument: Instrument
    data: RunData
    conditions: list[ConditionResult]
    floors: list[Figures]
    comparisons: list[Comparison]


def results_of(run: Run) -> Results:
    instrument = INSTRUMENTS[run.instrument]
    data = load_run_data(run, scorer=instrument.scorer)
    data = replace(data, human_sample=instrument.human_sample(data))
    return compute_results(replace(data, people=load_people(run, instrument.battery(run), data.subjects)))


def compute_results(data: RunData) -> Results:
    instrument = INSTRUMENTS[data.run.instrument]

    def totals(observations: Iterable[Observation]) -> dict[UUID, float]:
        groups = grouped(observations, lambda each: each.item.subject)
        found = {subject: instrument.total(own, run=data.run) for subject, own in groups.items()}
        return {subject: total for subject, total in found.items() if total is not None}

    def estimate(observations: Iterable[Observation]) -> Estimate:
        return mean_interval(list(totals(observations).values()))

    def figures(label: str, observations: Sequence[Observation]) -> Figures:
        by_subject = totals(observations)
        splits = {tag: estimate(each for each in observations if tag in each.item.tags) for tag in instrument.splits}
        return Figures(label, by_subject, mean_interval(list(by_subject.values())), splits)

    conditions = []
    for condition in data.conditions:
        own = data.by_condition[condition.label]
        degraded = sum(each.degraded for each in own)
        undegraded = estimate(each for each in own if not each.degraded) if degraded else None
        outcomes = Counter(each.outcome for each in own)
        conditions.append(ConditionResult(condition, figures(condition.label, own), outcomes, degraded, undegraded))
    floors = [
        figures(label, [Observation(label, item, score=floor(item)) for item in data.items])
        for label, floor in instrument.floors.items()
    ]
    scored = {each.condition.label: each.figures.by_subject for each in conditions if each.figures.by_subject}
    return Results(instrument, data, conditions, floors, paired_comparisons(scored))  # type: ignore[arg-type]
