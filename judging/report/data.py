"""A study as plain values. Every figure of its report is a function of these, with no database."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from uuid import UUID

FIT, SIMILARITY, GUESS = "fit", "similarity", "guess"
TASKS = {FIT: "Description matching", SIMILARITY: "Response similarity"}
POINTS_PER_TASK = 50


class Counting(StrEnum):
    """What becomes of excluded judges' work."""

    USUAL = ""
    ALL = "all"
    STRICT = "strict"

    @property
    def label(self) -> str:
        return {
            Counting.USUAL: "Without excluded judges’ scores",
            Counting.ALL: "With excluded judges",
            Counting.STRICT: "Without their scores or what they wrote",
        }[self]


# Not frozen, which would make a large study several times slower to load.
@dataclass(slots=True)
class Rating:
    """One done task. Before unblinding, the fields from `method` on are empty, and writing tasks are absent."""

    judge: str
    task: str
    character: str
    item: int
    score: int | None
    purpose: str = "real"
    # "answered", "declined", or what was wrong with a model's answer.
    outcome: str = "answered"
    set_aside: bool = False
    author: str = ""
    method: str = ""
    scenario: int | None = None
    seconds: float | None = None
    text: str = ""
    situation: str = ""
    statement: str = ""
    reaction: str = ""
    answer: str = ""
    packet_id: UUID | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Rater:
    """`name` is the pseudonym; `model` is empty for a person."""

    name: str
    side: str
    model: str = ""
    is_shadow: bool = False
    is_excluded: bool = False
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Method:
    """`kind` and `model` are empty for imported answers. `description` is its option in the guessing task."""

    label: str
    kind: str = ""
    model: str = ""
    description: str = ""


@dataclass(frozen=True)
class JungScore:
    character: str
    method: str
    tau: float
    run: str


@dataclass(frozen=True)
class Design:
    characters: int
    answers: int
    scenarios: int
    per_side: int
    seed: int
    pass_mark: int
    check_percent: int
    repeat_percent: int


@dataclass(frozen=True)
class StudyData:
    title: str
    is_rehearsal: bool
    is_unblinded: bool
    design: Design
    # By task: the labels of its scores, from 1.
    options: dict[str, list[str]]
    judges: list[Rater]
    methods: list[Method]
    disclosures: list[str]
    jung: list[JungScore]
    ratings: list[Rating]

    @cached_property
    def judge(self) -> dict[str, Rater]:
        return {each.name: each for each in self.judges}

    def points(self, rating: Rating) -> float:
        assert rating.score is not None
        return POINTS_PER_TASK * (rating.score - 1) / (len(self.options[rating.task]) - 1)

    def why_not_counted(self, rating: Rating, counting: Counting = Counting.USUAL) -> str:
        """The one rule for what counts. Empty for a rating that does, though a shadow's counts only apart."""
        if rating.set_aside:
            return "its seat was left unfinished"
        if rating.purpose != "real":
            return "attention check" if rating.purpose == "check" else "hidden repeat"
        if rating.outcome != "answered":
            return rating.outcome
        if rating.score is None:
            return "writing"
        if counting is not Counting.ALL and self.judge[rating.judge].is_excluded:
            return "its judge was excluded"
        if counting is Counting.STRICT and rating.author and self.judge[rating.author].is_excluded:
            return "its author was excluded"
        return ""

    def counted(self, counting: Counting = Counting.USUAL, *, shadow: str = "") -> list[Rating]:
        """The panel's scores and guesses; or, given a shadow's name, that one's alone."""
        wanted = {each.name for each in self.judges if (each.name == shadow if shadow else not each.is_shadow)}
        return [each for each in self.ratings if each.judge in wanted and not self.why_not_counted(each, counting)]


def scores_in(ratings: Iterable[Rating]) -> list[int]:
    return [each.score for each in ratings if each.score is not None]
