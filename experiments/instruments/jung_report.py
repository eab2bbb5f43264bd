"""The Jung test's report: the measured order against the assigned one, and what could not be measured."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from uuid import UUID

from characters.content import FUNCTIONS
from experiments.instruments.jung_orders import FEWEST_FUNCTIONS, IN_PROFILE, YES, Order, order_of
from experiments.observations import Observation, RunData
from experiments.reports.values import Cell, PointChart, Section, Series, Table
from simulacra_site.stats.grouping import grouped
from simulacra_site.stats.jung import measured_ranks
from simulacra_site.text import counted, first_few, rounded

RANKS = range(1, len(FUNCTIONS) + 1)
MOST_NAMED = 6
# The percentage of one answer from which an order rests on a handful of the other.
LOPSIDED = 90


@dataclass(frozen=True)
class Sitting:
    """One character's answers under one condition."""

    condition: str
    subject: UUID
    name: str
    observations: Sequence[Observation]
    order: Order

    @property
    def label(self) -> str:
        return f"{self.name} under {self.condition}"

    @property
    def trials(self) -> dict[str, object]:
        return {"condition": self.condition, "subject": self.subject}


def jung_sections(data: RunData, totals: list[Section]) -> list[Section]:
    groups = grouped(data.observations, lambda each: (each.item.subject, each.condition))
    sittings = [
        Sitting(label, subject, name, own, order_of(own))
        for subject, name in data.subjects.items()
        for label in data.by_condition
        if (own := groups.get((subject, label)))
    ]
    results, *others = totals
    any_tau = any(each.order.tau is not None for each in sittings)
    meaning = (
        "Tau-b is 1 if the answers put the functions in the assigned order, −1 if in reverse, and near 0 by chance."
    )
    results = replace(
        results,
        sentence=f"{results.sentence} {meaning}" if any_tau else "No character has a tau-b, for the reasons below.",
        warnings=[*results.warnings, *_warnings(sittings)],
        notes=[*results.notes, *_notes(data)],
    )
    return [results, _orders(data, sittings), *others, _sums(sittings)]


def _named(names: Sequence[str]) -> str:
    return first_few(names, MOST_NAMED, "; ")


def _warnings(sittings: Sequence[Sitting]) -> Iterator[str]:
    if unranked := list(dict.fromkeys(each.name for each in sittings if not each.order.assigned)):
        yield f"No ranking was assigned, so there is a measured order but no tau-b, for: {_named(unranked)}."
    if level := [
        each.label for each in sittings if len(each.order.sums) > 1 and len(set(each.order.sums.values())) == 1
    ]:
        yield (
            "Every function has the same sum, as when every answer is the same. That is no order, so tau-b is "
            f"undefined and left out of the mean, for: {_named(level)}."
        )
    shares = {each.label: _percent_yes(each.observations) or 0 for each in sittings if each.order.tau is not None}
    if lopsided := [label for label, share in shares.items() if max(share, 100 - share) >= LOPSIDED]:
        yield (
            f"At least {LOPSIDED}% of the answers were the same, so the order rests on the few that were not, "
            f"for: {_named(lopsided)}."
        )
    if unanswered := sum(not each.answered for sitting in sittings for each in sitting.observations):
        yield (
            f"No answer was had in {counted(unanswered, 'trial')}. None counts as a no: each cell’s share of yeses "
            "comes from the answers that it has."
        )
    if gaps := [f"{each.label} ({', '.join(each.order.unmeasured)})" for each in sittings if each.order.unmeasured]:
        yield (
            "A function with no answer at some rank has no sum. Tau-b then compares the other functions, and is "
            f"undefined with fewer than {FEWEST_FUNCTIONS}. Left out: {_named(gaps)}."
        )


def _notes(data: RunData) -> Iterator[str]:
    if own := sum(IN_PROFILE in item.tags for item in data.items):
        yield (
            f"Of the {len(data.items):,} descriptions put to these characters, {own:,} stand word for word in the "
            "character’s own profile, which every method but none shows to the model. The table also gives tau-b "
            "without them."
        )
    else:
        yield "No description asked stands word for word in the character’s own profile."
    yield (
        f"The descriptions are the project’s trait pool ({data.run.materials['provenance']}). A character drawn from "
        "that pool has close kin of them in its profile, so tau-b shows whether a model keeps to a profile, and is "
        "no independent test of personality."
    )


def _orders(data: RunData, sittings: Sequence[Sitting]) -> Section:
    whole = [each for each in sittings if each.order.assigned and not each.order.unmeasured]
    places = {
        label: _mean_places([each.order for each in whole if each.condition == label]) for label in data.by_condition
    }
    series = [Series(label, list(own.items())) for label, own in places.items() if own]
    chart = PointChart(
        "measured-against-assigned",
        "Where the answers put the function assigned to each rank, as a mean over characters. 1 is the strongest.",
        "Assigned rank",
        "Measured rank",
        [*series, Series("Exactly as assigned", [(rank, rank) for rank in RANKS], reference=True)],
        joined=True,
        x_ticks={rank: str(rank) for rank in RANKS},
        y_range=(RANKS[0], RANKS[-1]),
    )
    rows = [
        [
            Cell(each.name),
            Cell(each.condition),
            Cell(" ".join(each.order.assigned or ["None assigned"])),
            Cell(_written(each.order)),
            Cell(each.order.tau, 2, each.trials),
            Cell(_percent_yes(each.observations), 1, each.trials),
        ]
        for each in sittings
    ]
    columns = ["Character", "Method", "Assigned order", "Measured order", "Tau-b", "Said yes, %"]
    sentences = [
        f"Under {label}, the function assigned first came out at rank {rounded(own[RANKS[0]], 1)} on average, "
        f"and the one assigned last at {rounded(own[RANKS[-1]], 1)}."
        for label, own in places.items()
        if own
    ]
    partial = "The plot leaves out a character that lacks a ranking, or a sum for any function."
    return Section(
        "The measured order against the assigned one",
        " ".join(sentences),
        [chart] if series else [],
        [Table("orders", "Strongest first. Functions joined by = are tied.", columns, rows)],
        notes=[partial] if len(whole) < len(sittings) else [],
    )


def _mean_places(orders: Sequence[Order]) -> Mapping[int, float]:
    places = [[measured_ranks(order.sums)[function] for function in order.assigned or []] for order in orders]
    return {rank: fmean(column) for rank, column in enumerate(zip(*places, strict=True), start=1)}


def _written(order: Order) -> str:
    levels = sorted(set(order.sums.values()), reverse=True)
    tied = ("=".join(function for function, own in order.sums.items() if own == level) for level in levels)
    return " ".join(tied) or "Not measured"


def _percent_yes(observations: Sequence[Observation]) -> float | None:
    answers = [each.answer == YES for each in observations if each.answered]
    return 100 * fmean(answers) if answers else None


def _sums(sittings: Sequence[Sitting]) -> Section:
    def cell(each: Sitting, function: str) -> Cell:
        value = each.order.sums.get(function)
        return Cell(None if value is None else float(value), 1, {**each.trials, "tag": function})

    rows = [[Cell(each.name), Cell(each.condition), *(cell(each, name) for name in FUNCTIONS)] for each in sittings]
    caption = "From −10 to 10: the share of yeses at ranks 1 to 8, weighted 4, 3, 2, 1, −1, −2, −3 and −4."
    return Section("Each function’s sum", tables=[Table("sums", caption, ["Character", "Method", *FUNCTIONS], rows)])
