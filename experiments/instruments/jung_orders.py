"""The order of Jung's functions that one subject's answers show."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from characters.content import FUNCTIONS
from experiments.observations import Observation
from simulacra_site.stats.grouping import grouped
from simulacra_site.stats.jung import WEIGHTS, function_sum, tau_b

YES, NO = "yes", "no"
# Tags: whether a description stands word for word in the character's profile.
IN_PROFILE, NOT_IN_PROFILE = "in-profile", "not-in-profile"
FEWEST_FUNCTIONS = 5


@dataclass(frozen=True)
class Order:
    assigned: list[str] | None
    # Only of the functions that have an answer at every rank.
    sums: dict[str, Fraction]

    @property
    def tau(self) -> float | None:
        return tau_b(self.assigned, self.sums) if self.assigned and len(self.sums) >= FEWEST_FUNCTIONS else None

    @property
    def unmeasured(self) -> list[str]:
        return [function for function in FUNCTIONS if function not in self.sums]


def order_of(observations: Sequence[Observation]) -> Order:
    """Of one subject under one condition. Repetitions are pooled before the functions are put in order."""
    answered = (each for each in observations if each.answered)
    cells = grouped(answered, lambda each: (each.item.data["function"], each.item.data["rank"]))
    sums = {
        function: function_sum([_share_of_yes(cells.get((function, rank + 1), [])) for rank in range(len(WEIGHTS))])
        for function in FUNCTIONS
    }
    assigned = observations[0].item.data["assigned"] if observations else None
    return Order(assigned, {function: value for function, value in sums.items() if value is not None})


def _share_of_yes(cell: Sequence[Observation]) -> Fraction | None:
    """Each description weighs the same, however many of its repetitions were answered."""
    descriptions = grouped(cell, lambda each: each.item.key).values()
    shares = [Fraction(sum(each.answer == YES for each in own), len(own)) for own in descriptions]
    return sum(shares, Fraction()) / len(shares) if shares else None
