"""A questionnaire: its items, scales and arms, and the rules that make one sound."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, ClassVar

from pydantic import BaseModel

from simulacra_site.text import counted

KINDS = {
    "likert": "Likert: a rating on ordered options",
    "choice": "Choice: one of the options",
    "multiple": "Multiple choice: any of the options",
    "number": "Number",
    "open": "Open answer",
    "passage": "Passage: a vignette or instructions to read",
}
WITH_OPTIONS = ("likert", "choice", "multiple")
MOST_ITEMS, MOST_ARMS, MOST_OPTIONS = 500, 32, 300
MOST_CHARACTERS = {"code": 40, "text": 20_000, "scale": 60, "category": 60, "arm": 100, "option": 500}
LARGEST_NUMBER = 1e12

_OFF_THE_SCALE = re.compile(
    r"n/?a|(i )?(don['’]?t|do not) know|not applicable|does not apply|no answer|(i )?prefer not to \w+", re.IGNORECASE
)
_LEADING_NUMBER = re.compile(r"[-−+]?\d+(?:\.\d+)?(?=$|\s*[=:(]|[.)]?\s+[-–—]?\s*[A-Z]|\s+[-–—]\s+\D)")


def leading_number(option: str) -> float | None:
    """Of an option such as "4" or "7 (Extremely)", but not "2 or 3 times"."""
    found = _LEADING_NUMBER.match(option)
    return float(found[0].replace("−", "-")) if found else None


class Question(BaseModel):
    """One item. Items in different arms that share a code are one question, differently worded."""

    code: str = ""
    kind: str
    text: str
    options: list[str] = []
    # What each Likert option counts, with None for one that is off the scale. Empty for the usual: see `points`.
    # A choice's are the codes that a file of answers gives for its options.
    values: list[float | None] = []
    low: float | None = None
    high: float | None = None
    scale: str = ""
    reversed: bool = False
    shuffled: bool = False
    category: str = ""
    # Empty for every arm.
    arms: list[str] = []

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("likert", "number")

    @property
    def points(self) -> dict[str, float | None]:
        """Unless given: the options' own numbers if all have one, else 1, 2, 3… "Don't know" counts as nothing."""
        if self.values:
            return dict(zip(self.options, self.values, strict=False))
        rated = [each for each in self.options if not _OFF_THE_SCALE.fullmatch(each.strip(" ."))]
        own = [leading_number(each) for each in rated]
        numbers: Any = range(1, len(rated) + 1) if None in own else own
        return dict.fromkeys(self.options) | {each: float(n) for each, n in zip(rated, numbers, strict=True)}

    @property
    def bounds(self) -> tuple[float, float] | None:
        if self.kind == "likert":
            points = [each for each in self.points.values() if each is not None]
            return (min(points), max(points)) if points else None
        return None if self.low is None or self.high is None else (self.low, self.high)

    def value(self, answer: Any) -> float | None:
        """As answered, and not reversed."""
        return self.points[answer] if self.kind == "likert" else float(answer) if self.kind == "number" else None

    def keyed(self, answer: Any) -> float | None:
        value = self.value(answer)
        return sum(self.bounds or ()) - value if self.reversed and value is not None else value


class Questionnaire(BaseModel):
    KIND: ClassVar[str] = "questionnaire"

    arms: list[str] = []
    items: list[Question]

    @property
    def questions(self) -> dict[str, Question]:
        """By code, each in its first wording."""
        found: dict[str, Question] = {}
        for each in self.items:
            if each.kind != "passage":
                found.setdefault(each.code, each)
        return found

    @property
    def scales(self) -> dict[str, list[Question]]:
        found: dict[str, list[Question]] = {}
        for each in self.questions.values():
            if each.scale:
                found.setdefault(each.scale, []).append(each)
        return found

    @property
    def holds(self) -> str:
        counts = {"question": len(self.questions), "scale": len(self.scales), "arm": len(self.arms)}
        return ", ".join(counted(number, noun) for noun, number in counts.items() if number)

    def shown_in(self, arm: str) -> list[Question]:
        return [each for each in self.items if not each.arms or arm in each.arms]

    def problems(self) -> Iterator[tuple[int | None, str]]:
        """Each with the index of its item, or None if it concerns the whole."""
        if len(self.items) > MOST_ITEMS:
            yield None, f"A questionnaire holds at most {MOST_ITEMS} items. Split it."
            return
        yield from ((None, problem) for problem in self._of_arms())
        questions, scales = self.questions, self.scales
        taken: dict[str, set[str]] = {}
        for index, item in enumerate(self.items):
            yield from ((index, problem) for problem in _of_item(item))
            if item.kind == "passage":
                if item.arms and not self._leads_to_a_question(index):
                    yield index, "No question follows this passage in its arm, so nobody would read it. Move it up."
                continue
            arms, first = set(item.arms or self.arms or [""]), questions[item.code]
            if arms & taken.setdefault(item.code, set()):
                yield index, f"The code “{item.code}” is taken. Only items in different arms can share one."
            elif _answering(item) != _answering(first):
                yield index, f"Items that share the code “{item.code}” need the same type, options, range and scale."
            elif item.scale and item.bounds != scales[item.scale][0].bounds:
                yield index, f"The items of the scale “{item.scale}” are averaged, so they need the same range."
            taken[item.code] |= arms

    def _leads_to_a_question(self, index: int) -> bool:
        later = [each for each in self.items[index + 1 :] if each.kind != "passage"]
        return any(not each.arms or set(each.arms) & set(self.items[index].arms) for each in later)

    def _of_arms(self) -> Iterator[str]:
        if not self.questions:
            yield "Add at least one question."
        if len(self.arms) == 1 or len(self.arms) > MOST_ARMS:
            yield f"An experiment has from 2 to {MOST_ARMS} arms. Add a control arm, or have no arms."
        if not all(0 < len(arm) <= MOST_CHARACTERS["arm"] for arm in self.arms):
            yield f"Give each arm a name of up to {MOST_CHARACTERS['arm']} characters."
        elif twice := _repeated(self.arms):
            yield f"Two arms are called “{twice}”. Rename one."
        elif self.arms and all(len(each.arms) in (0, len(self.arms)) for each in self.items):
            yield "Every arm would see the same things. Show an item in only some arms, or have no arms."
        elif self.questions:
            for arm in self.arms:
                if all(each.kind == "passage" for each in self.shown_in(arm)):
                    yield f"The arm “{arm}” has no question. Give it one."


def _answering(item: Question) -> object:
    return item.kind, item.points, item.options, item.low, item.high, item.scale, item.reversed


def _repeated(names: list[str]) -> str:
    counts = Counter(name.casefold() for name in names)
    return next((name for name in names if counts[name.casefold()] > 1), "")


def _of_item(item: Question) -> Iterator[str]:
    if item.kind not in KINDS:
        yield f"The type must be one of: {', '.join(KINDS)}."
    if not item.text:
        yield "Write its text."
    for field in ("code", "text", "scale", "category"):
        if len(getattr(item, field)) > MOST_CHARACTERS[field]:
            yield f"Shorten its {field} to {MOST_CHARACTERS[field]:,} characters."
    if item.kind in WITH_OPTIONS:
        yield from _of_options(item)
    if any(abs(each or 0) > LARGEST_NUMBER for each in (item.low, item.high, *item.values)):
        yield f"A number can be at most {LARGEST_NUMBER:,.0f}."
    if item.kind == "number" and item.bounds and item.bounds[0] >= item.bounds[1]:
        yield "The lowest answer must be below the highest."
    if (item.scale or item.reversed) and not item.is_numeric:
        yield "Only Likert and number items can be in a scale or be reversed."
    elif item.reversed and not item.bounds:
        yield "A reversed item needs a lowest and a highest answer."


def _of_options(item: Question) -> Iterator[str]:
    if not 2 <= len(item.options) <= MOST_OPTIONS:
        yield f"Give it from 2 to {MOST_OPTIONS} options."
    elif twice := _repeated(item.options):
        yield f"The option “{twice}” is there twice. Remove or reword one."
    elif not all(0 < len(each) <= MOST_CHARACTERS["option"] for each in item.options):
        yield f"An option has from 1 to {MOST_CHARACTERS['option']} characters."
    elif item.values and len(item.values) != len(item.options):
        yield f"It has {len(item.options)} options and {counted(len(item.values), 'value')}. Give each option one."
    elif item.kind == "likert" and len(set(item.points.values()) - {None}) < 2:
        yield "At least two of its options must count differently."
