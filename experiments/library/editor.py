"""A questionnaire while it is being edited. It lives in the form, as typed, until it is sound and saved."""

from dataclasses import dataclass, field, replace

from django.http import QueryDict

from experiments.library.as_tables import number_text, values_text
from experiments.library.content import AGREEMENT
from experiments.library.questionnaires import KINDS, MOST_ARMS, MOST_ITEMS, WITH_OPTIONS, Question, Questionnaire
from experiments.library.readers.cells import number_in
from experiments.library.readers.questionnaires import values_in, with_codes
from simulacra_site.errors import UserError
from simulacra_site.text import clean_text, one_line

_TEXTS = ("kind", "code", "text", "options", "values", "low", "high", "scale", "category")


@dataclass
class Card:
    """One item's fields."""

    kind: str
    code: str = ""
    text: str = ""
    options: str = ""
    values: str = ""
    low: str = ""
    high: str = ""
    scale: str = ""
    category: str = ""
    reversed: bool = False
    shuffled: bool = False
    # By place, so that renaming an arm loses nothing.
    arms: list[int] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, item: Question, arms: list[str]) -> "Card":
        typed = {"options": "\n".join(item.options), "values": values_text(item)}
        typed |= {"low": number_text(item.low), "high": number_text(item.high)}
        return cls(**{**item.model_dump(), **typed, "arms": [arms.index(each) for each in item.arms]})

    def question(self, arms: list[str]) -> Question:
        """From the fields that its type shows."""
        kind = self.kind
        item = Question(kind=kind, text=self.text.strip(), arms=[arms[place] for place in self.arms])
        if kind != "passage":
            item.code, item.category = one_line(self.code), one_line(self.category)
        if kind in WITH_OPTIONS:
            item.options = [one_line(each) for each in self.options.split("\n") if each.strip()]
            item.shuffled = self.shuffled and kind != "likert"
        if item.is_numeric:
            item.scale, item.reversed = one_line(self.scale), self.reversed
        try:
            if kind in WITH_OPTIONS:
                item.values = values_in(self.values)
            elif kind == "number":
                item.low, item.high = number_in(self.low), number_in(self.high)
        except UserError as error:
            self.problems.append(str(error))
        return item


@dataclass
class Editor:
    name: str = ""
    # The latest version when editing began.
    seen: int = 0
    arms: list[str] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    # The id of the field that takes the focus.
    focus: str = ""

    @classmethod
    def of(cls, questionnaire: Questionnaire, *, name: str, seen: int) -> "Editor":
        return cls(name, seen, questionnaire.arms, [Card.of(each, questionnaire.arms) for each in questionnaire.items])

    @classmethod
    def posted(cls, data: QueryDict) -> "Editor":
        def text(name: str) -> str:
            return clean_text(data.get(name, ""))

        arms, cards = [clean_text(each) for each in data.getlist("arm")], list[Card]()
        while f"{len(cards)}-kind" in data:
            prefix = f"{len(cards)}-"
            card = Card("", reversed=prefix + "reversed" in data, shuffled=prefix + "shuffled" in data)
            for name in _TEXTS:
                setattr(card, name, text(prefix + name))
            card.arms = [place for place in range(len(arms)) if str(place) in data.getlist(prefix + "arms")]
            cards.append(card)
        return cls(text("name"), _place(text("seen")), arms, cards)

    def do(self, action: str) -> None:
        """Any button but Save."""
        verb, _, what = action.partition(":")
        if verb == "add" and what in KINDS:
            self._insert(len(self.cards), self._new_card(what))
        elif verb == "add-arm" and len(self.arms) < MOST_ARMS:
            self.focus = f"arm-{len(self.arms)}"
            self.arms += [""] * (1 if self.arms else 2)
        elif verb == "remove-arm" and 0 <= _place(what) < len(self.arms):
            self._remove_arm(_place(what))
        elif 0 <= (place := _place(what)) < len(self.cards):
            self._rearrange(verb, place)

    def checked(self) -> Questionnaire | None:
        """None if anything is wrong, which is then noted where it is."""
        arms = list(map(one_line, self.arms))
        questionnaire = Questionnaire(arms=arms, items=with_codes([card.question(arms) for card in self.cards]))
        for index, problem in questionnaire.problems():
            (self if index is None else self.cards[index]).problems.append(problem)
        return None if self.problems or any(card.problems for card in self.cards) else questionnaire

    def _new_card(self, kind: str) -> Card:
        if kind != "likert":
            return Card(kind)
        last = next(
            (card for card in reversed(self.cards) if card.kind == kind), Card(kind, options="\n".join(AGREEMENT))
        )
        return Card(kind, options=last.options, values=last.values, scale=last.scale)

    def _insert(self, place: int, card: Card) -> None:
        if len(self.cards) >= MOST_ITEMS:
            self.problems.append(f"A questionnaire holds at most {MOST_ITEMS} items.")
            return
        self.cards.insert(place, card)
        self.focus = f"text-{place}"

    def _rearrange(self, verb: str, place: int) -> None:
        if verb == "copy":
            self._insert(place + 1, replace(self.cards[place], code="", problems=[]))
        elif verb == "remove":
            del self.cards[place]
            self.focus = f"text-{min(place, len(self.cards) - 1)}"
        elif verb in ("up", "down"):
            to = min(max(place + (1 if verb == "down" else -1), 0), len(self.cards) - 1)
            self.cards.insert(to, self.cards.pop(place))
            self.focus = f"{verb}-{to}"

    def _remove_arm(self, place: int) -> None:
        if own := [str(number) for number, card in enumerate(self.cards, 1) if card.arms == [place]]:
            self.problems.append(
                f"Only that arm is shown item {', '.join(own)}, which everyone would then see. "
                "Remove the item or untick the arm there first."
            )
            return
        del self.arms[place]
        for card in self.cards:
            card.arms = [each - (each > place) for each in card.arms if each != place]


def _place(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else -1
