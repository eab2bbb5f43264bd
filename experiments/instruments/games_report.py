"""The report on the one-shot games: each game by method, then the five together."""

from dataclasses import dataclass, replace
from statistics import fmean

from experiments.instruments.game_rules import GAMES, TITLES
from experiments.observations import RunData, item_means
from experiments.reports.values import Cell, IntervalChart, Section, Table
from simulacra_site.pages.plots import Dot
from simulacra_site.stats.intervals import Estimate, mean_interval
from simulacra_site.text import and_listed, counted, percent

_DOING = {
    "dictator": "gave {} of the money as dictator",
    "trust-first": "sent {} as first mover",
    "trust-second": "returned {} as second mover",
    "public-goods": "put {} into the common pot",
    "prisoners-dilemma": "cooperated {} of the time",
}


@dataclass(frozen=True)
class Played:
    """One game under one condition."""

    game: str
    condition: str
    # Each subject's mean over its repetitions.
    shares: list[float]
    unanswered: int

    @property
    def estimate(self) -> Estimate:
        return mean_interval(self.shares)


def games_sections(data: RunData, totals: list[Section]) -> list[Section]:
    played = []
    for game in TITLES:
        for condition, observations in data.by_condition.items():
            own = [each for each in observations if each.item.key == game]
            shares = [mean for _, mean in item_means(own)]
            played.append(Played(game, condition, shares, sum(not each.answered for each in own)))
    together, *rest = totals
    note = "A subject has a figure over the five games only if it answered each of them at least once."
    together = replace(together, title="The five games together", notes=[*together.notes, note])
    if not any(row[1].value is not None for row in together.tables[0].rows):
        together = replace(together, sentence="No subject answered all five games, so there is no figure.", charts=())
    return [_by_game(data, played), together, *rest]


def _by_game(data: RunData, played: list[Played]) -> Section:
    dots = [
        Dot(
            TITLES[each.game] + f": {each.condition}" * (len(data.conditions) > 1),
            each.estimate.value,
            each.estimate.ci95,
        )
        for each in played
    ]
    columns = ["Game", "Method", "Share", "95% interval", "In dollars", "Subjects", "Gave nothing", "Gave all"]
    caption = "Each subject counts once, with its mean over repetitions. Intervals are not clipped to the scale."
    return Section(
        "Results",
        _sentence(data, played),
        [IntervalChart("games", "From 0 (keeping all, or defecting) to 1 (giving all, or cooperating).", dots, 0, 1)],
        [Table("games", caption, [*columns, "Unanswered trials"], list(map(_row, played)))],
        notes=["The stakes are those of Park et al. (2024). The wording is ours, and no agent is paid."],
    )


def _row(played: Played) -> list[Cell]:
    estimate, most = played.estimate, GAMES.questions[played.game].high
    trials = {"condition": played.condition, "tag": played.game}
    return [
        *(Cell(TITLES[played.game]), Cell(played.condition)),
        *(Cell(estimate.value, 2, trials), Cell(estimate.ci95, 2)),
        Cell(None if estimate.value is None else estimate.value * most, 2) if most else Cell(""),
        *map(Cell, (estimate.n, played.shares.count(0), played.shares.count(1), played.unanswered)),
    ]


def _sentence(data: RunData, played: list[Played]) -> str:
    first = next(each.condition for each in played if each.shares)
    own = [each for each in played if each.condition == first and each.shares]
    deeds = and_listed([_DOING[each.game].format(percent(fmean(each.shares))) for each in own])
    subjects = {each.item.subject for each in data.by_condition[first] if each.answered}
    return f"Under {first}, {counted(len(subjects), 'subject')} on average {deeds}."
