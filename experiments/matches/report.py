"""A repeated game's report. Players in a group sway each other, so the group is the unit of every interval."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple
from uuid import UUID

from experiments.instruments.game_rules import COOPERATE, DEFECT
from experiments.matches.models import Move, RepeatedGame
from experiments.matches.rules import REPEATED
from experiments.matches.telling import NOT_ASKED
from experiments.reports.report import OUTCOME_LABELS
from experiments.reports.values import Cell, PointChart, Section, Series, Table
from simulacra_site.llm.models import Outcome
from simulacra_site.stats.grouping import grouped
from simulacra_site.stats.intervals import Estimate, mean_interval
from simulacra_site.text import counted, percent

MOST_TICKS = 12
_MEASURES = {
    "prisoners-dilemma": "Share who cooperated",
    "public-goods": "Share put into the pot",
    "trust": "Share sent, or sent back",
    "dictator": "Share given",
}


class Played(NamedTuple):
    condition: str
    group: int
    repetition: int
    round: int
    position: int
    match: UUID
    player: str
    role: str
    outcome: str
    answer: Any
    share: float | None
    payoff: float | None
    degraded: bool


def moves_of(design: RepeatedGame) -> list[Played]:
    place = ("seat__match__condition", "seat__match__group", "seat__match__repetition", "round", "seat__position")
    rest = ("seat__match", "seat__agent__subject_name", "role", "outcome", "answer", "share", "payoff", "degraded")
    rows = Move.objects.filter(seat__match__repeated_game=design).order_by(*place).values_list(*place, *rest)
    return [Played(*row) for row in rows]


def game_report(design: RepeatedGame, moves: Sequence[Played]) -> list[Section]:
    if not any(each.share is not None for each in moves):
        return [_outcomes(design, moves)] if moves else []
    reciprocity = _reciprocity(design, moves) if design.game == "prisoners-dilemma" else []
    return [_by_round(design, moves), *reciprocity, _by_player(moves), _outcomes(design, moves)]


def moves_table(moves: Sequence[Played]) -> Table:
    columns = ["Method", "Group", "Repetition", "Round", "Player", "Role", "Outcome", "Answer", "Share", "Payoff"]
    rows = [
        [*map(Cell, (*each[:4], each.player, each.role, each.outcome, each.answer, each.share, each.payoff))]
        for each in moves
    ]
    return Table("moves", "Every move.", columns, rows)


def _group_means(moves: Iterable[Played], figure: str = "share") -> dict[int, float]:
    known = grouped((each for each in moves if getattr(each, figure) is not None), lambda each: each.group)
    return {group: fmean(getattr(each, figure) for each in own) for group, own in known.items()}


def _over_groups(moves: Iterable[Played], figure: str = "share") -> Estimate:
    return mean_interval(list(_group_means(moves, figure).values()))


def _unanswered(moves: Iterable[Played]) -> int:
    return sum(each.outcome not in (Outcome.ANSWERED, NOT_ASKED) for each in moves)


def _by_round(design: RepeatedGame, moves: Sequence[Played]) -> Section:
    game, measure = REPEATED[design.game], _MEASURES[design.game]
    found = grouped(moves, lambda each: (each.condition, each.role, each.round))
    numbers = range(1, max(each.round for each in moves) + 1)
    rows, series, changes, sentences = [], [], [], []
    for condition in design.conditions:
        for role in dict.fromkeys(each for each in game.roles if each != "recipient"):
            label = f"{condition}, {role}" if design.game == "trust" else condition
            own = {number: found.get((condition, role, number), []) for number in numbers}
            shares = {number: _over_groups(each) for number, each in own.items()}
            series.append(Series(label, [(number, each.value) for number, each in shares.items()]))
            rows += [
                [
                    *(Cell(label), Cell(number), Cell(each.value, 2), Cell(each.ci95, 2), Cell(each.n)),
                    *(Cell(_over_groups(own[number], "payoff").value, 2), Cell(_unanswered(own[number]))),
                ]
                for number, each in shares.items()
            ]
            first, last = _group_means(own[1]), _group_means(own[numbers[-1]])
            change = mean_interval([last[group] - first[group] for group in first if group in last])
            changes.append([Cell(label), Cell(change.value, 2), Cell(change.ci95, 2), Cell(change.n)])
            sentences.append(_course(label, shares))
    step = -(-len(numbers) // MOST_TICKS)
    ticks: dict[float, str] = {number: str(number) for number in numbers[::step]}
    chart = PointChart("rounds", f"{measure}, as a mean over groups.", "Round", measure, series, True, ticks, (0, 1))
    columns = ["Method", "Round", "Share", "95% interval", "Groups", "Mean payoff, dollars", "Unanswered moves"]
    tables = [
        Table("rounds", f"{measure}. Intervals are over groups, and are not clipped to the scale.", columns, rows)
    ]
    if len(numbers) > 1:
        caption = f"Round {numbers[-1]} minus round 1, over the groups that answered in both."
        tables.insert(0, Table("change", caption, ["Method", "Change", "95% interval", "Groups"], changes))
    return Section("Round by round", f"{measure}: {'; '.join(sentences)}.", [chart], tables)


def _course(label: str, shares: dict[int, Estimate]) -> str:
    known = [f"{percent(each.value)} in round {number}" for number, each in shares.items() if each.value is not None]
    return f"under {label}, {' and '.join(dict.fromkeys(known[:1] + known[-1:])) or 'no answer'}"


def _reciprocity(design: RepeatedGame, moves: Sequence[Played]) -> list[Section]:
    # After a round that did not count, neither player was told the other's move.
    told = {(each.match, each.round + 1, 1 - each.position): each.answer for each in moves if each.payoff is not None}
    found = grouped(moves, lambda each: (each.condition, told.get((each.match, each.round, each.position))))
    rows = [
        [Cell(condition), Cell(deed), Cell(share.value, 2), Cell(share.ci95, 2), Cell(share.n)]
        for condition in design.conditions
        for answer, deed in ((COOPERATE, "cooperated"), (DEFECT, "defected"))
        if (share := _over_groups(found.get((condition, answer), []))).n
    ]
    columns = ["Method", "The other had just", "Share who cooperated", "95% interval", "Groups"]
    caption = "Moves by what the other player did in the round before."
    return [Section("Do they answer in kind?", tables=[Table("reciprocity", caption, columns, rows)])] * bool(rows)


def _by_player(moves: Sequence[Played]) -> Section:
    rows = []
    for own in grouped(moves, lambda each: (each.match, each.position)).values():
        first, paid = own[0], [each.payoff for each in own if each.payoff is not None]
        shares = [each.share for each in own if each.share is not None]
        was_asked = any(each.outcome != NOT_ASKED for each in own)
        rows.append(
            [
                *(Cell(first.player, trials={"match": first.match}), Cell(first.condition)),
                *(Cell(first.group), Cell(first.repetition)),
                Cell(fmean(shares) if shares else None if was_asked else "", 2),
                *(Cell(float(sum(paid)), 2), Cell(len(paid)), Cell(_unanswered(own))),
            ]
        )
    columns = ["Player", "Method", "Group", "Repetition", "Mean share", "Earned, dollars", "Rounds that counted"]
    caption = "A name opens that match, move by move."
    return Section("By player", tables=[Table("players", caption, [*columns, "Unanswered moves"], rows)])


def _outcomes(design: RepeatedGame, moves: Sequence[Played]) -> Section:
    labels = {**{key: str(label) for key, label in OUTCOME_LABELS.items() if key}, NOT_ASKED: "Nothing to decide"}
    counts = Counter((each.condition, each.outcome) for each in moves)
    void = Counter(each.condition for each in moves if each.payoff is None and each.position == 0)
    rows = [
        [Cell(condition), *(Cell(counts[condition, each]) for each in labels), Cell(void[condition])]
        for condition in design.conditions
    ]
    caption = "An unanswered move is never taken as a choice. Its round pays nobody; the other moves in it still count."
    warnings = []
    if degraded := sum(each.degraded for each in moves):
        warnings.append(
            f"Incomplete: {counted(degraded, 'move')}. An inner agent gave nothing usable, or the prompt was "
            "shortened, which loses the earliest rounds first."
        )
    table = Table("outcomes", caption, ["Method", *labels.values(), "Rounds that did not count"], rows)
    return Section("What became of each move", tables=[table], warnings=warnings)
