"""From a column's cells to answers. A value that could mean two things becomes a question for the researcher."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from experiments.library.questionnaires import Question, leading_number
from experiments.validation.answers import MOST_WAVES
from experiments.validation.batteries import can_answer
from experiments.validation.importing.choices import AS_IT_IS, FROM_ZERO, MISSING, OWN_CODES, POSITIONS, Choices
from experiments.validation.importing.files import PROLIFIC, AnswerFile, code_of, number_of
from experiments.validation.importing.layout import Column
from experiments.validation.importing.suggestions import suggest
from simulacra_site.tables.numbers import is_missing, is_missing_text, read_numbers, readings, tidy
from simulacra_site.text import clean_text

MOST_FACT_CHARACTERS = 200
_USUAL_MISSING_CODES = {-1, -7, -8, -9, -77, -88, -98, -99, -999, -9999, 999, 9999}
_WAVE = re.compile(r"(?:wave|w|time|t|session)?[ _]?(\d\d?)")
_ALSO_MISSING = "is a missing-value code, and also an answer to this item"


@dataclass(frozen=True)
class Doubt:
    column: str
    cell: str
    label: str
    rows: int
    first_row: int
    why: str
    # What it can be matched to. Empty where that is typed.
    options: Sequence[str]
    suggestion: str
    # What the researcher said, or the suggestion once it is accepted. Blank while it is open.
    settled: str

    def __str__(self) -> str:
        label = f" (“{self.label}”)" if self.label else ""
        return f"Under “{self.column}”, “{self.cell[:60]}”{label} {self.why} (first in row {self.first_row})."


@dataclass
class Decoded:
    # By cell. None is missing; a cell in doubt is absent.
    values: dict[str, Any] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)
    # Its cells are bare codes, and nothing says what they stand for.
    needs_coding: bool = False


class Unclear(Exception):
    """Says why, as the end of a sentence about the cell."""

    def __init__(self, why: str, suggestion: str = "") -> None:
        self.why, self.suggestion = why, suggestion


class Decoder:
    """Reads each distinct cell of one column. Subclasses say what a cell means."""

    options: Sequence[str] = ()

    def __init__(self, file: AnswerFile, column: Column, choices: Choices, *, answers: str = "") -> None:
        """`answers` names the column of a long file, whose labels hold for every item that has none."""
        self.column, self.choices = column, choices
        is_own = column.name == column.variable
        self.labels = file.labels.get(column.variable.casefold()) or file.labels.get("" if is_own else answers, {})
        # Prolific writes every value out, so a number there is just that.
        self.has_codes = PROLIFIC not in file.origin
        self.counts = Counter(cell for _, cell in column.cells)
        self.missing = set(map(code_of, choices.missing))
        self.told = {
            code_of(cell): meaning.strip()
            for (name, cell), meaning in choices.matches.items()
            if name.casefold() == column.name.casefold() and meaning.strip()
        }

    def read(self, cell: str) -> Any:
        raise NotImplementedError

    def meant(self, cell: str, meaning: str) -> Any:
        """What the researcher's word for it stands for. Unclear if nothing."""
        raise NotImplementedError

    def decode(self) -> Decoded:
        decoded, first_rows = Decoded(), {cell: row.number for row, cell in reversed(self.column.cells)}
        for cell, rows in self.counts.items():
            told = self.told.get(code_of(cell), "")
            try:
                decoded.values[cell] = self.read(cell)
                if told:
                    raise Unclear("was matched by you")
            except Unclear as unclear:
                settled = told or (unclear.suggestion if self.choices.accepts_suggestions else "")
                about = (self.column.name, cell, self.labels.get(code_of(cell), ""), rows, first_rows[cell])
                options = [*self.options, MISSING] if self.options else []
                why = unclear.why
                try:
                    if settled:
                        decoded.values[cell] = None if settled.casefold() == MISSING else self.meant(cell, settled)
                except Unclear as wrong:
                    why, settled = f"was matched to “{settled[:60]}”, which {wrong.why}", ""
                decoded.doubts.append(Doubt(*about, why, options, unclear.suggestion, settled))
        return decoded


def _loosely(text: str) -> str:
    """Without spaces or, among words, punctuation: beside figures it has a meaning."""
    text = tidy(text).casefold().replace("’", "'").replace("–", "-").replace("−", "-")
    return re.sub(r"\s" if re.search(r"\d", text) else r"[\s.,'/()_-]", "", text)


class OptionDecoder(Decoder):
    def __init__(self, question: Question, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.question, self.options = question, question.options
        loose = Counter(map(_loosely, self.options))
        self._by_text = {_loosely(each): each for each in self.options if loose[_loosely(each)] == 1}
        self._by_text |= {tidy(each).casefold(): each for each in self.options}

    def decode(self) -> Decoded:
        return Decoded(needs_coding=True) if self._by_code is None else super().decode()

    def _option(self, text: str) -> str | None:
        return self._by_text.get(tidy(text).casefold()) or self._by_text.get(_loosely(text))

    def _pieces(self, cell: str) -> list[str]:
        """The ticks in a cell. An option may itself hold the separator, so the longest run that is one is taken."""
        if self.question.kind != "multiple" or self._option(cell):
            return [cell]
        mark = next((each for each in "|;\n" if each in cell), ",")
        parts, pieces = cell.split(mark)[: 10 * len(self.options)], []
        while parts:
            size = next((n for n in range(min(len(parts), 10), 1, -1) if self._option(mark.join(parts[:n]))), 1)
            pieces.append(mark.join(parts[:size]).strip())
            parts = parts[size:]
        return [each for each in pieces if each] or [cell]

    @cached_property
    def _seen(self) -> list[str]:
        return list(dict.fromkeys(piece for cell in self.counts for piece in self._pieces(cell)))

    @cached_property
    def _by_code(self) -> dict[float, str] | None:
        """What bare numbers stand for. None if that has to be asked."""
        numbers = {number_of(each) for each in self._seen if code_of(each) not in {*self.missing, *self.told}} - {None}
        literal = {number: each for each in self.options if (number := leading_number(each)) is not None}
        has_words = any(number_of(each) is None and self._option(each) for each in self._seen)
        if self.labels or not numbers or (has_words and not self.choices.coding):
            return literal
        positions = dict(zip(map(float, range(1, len(self.options) + 1)), self.options, strict=True))
        points = [(number, each) for each, number in self.question.points.items() if number is not None]
        shared = Counter(number for number, _ in points)
        own = {number: each for number, each in points if shared[number] == 1}
        is_numbered = self.question.kind == "likert" or (bool(literal) and literal == own)
        if self.choices.coding:
            from_zero = {number - 1: each for number, each in positions.items()}
            codes = own if is_numbered or self.question.values else positions
            return {POSITIONS: positions, FROM_ZERO: from_zero, OWN_CODES: codes}[self.choices.coding]
        could_be_positions = numbers <= positions.keys() and any(
            own.get(each or 0) != positions[each or 0] for each in numbers
        )
        return own if is_numbered and not could_be_positions else None

    @cached_property
    def _suggestions(self) -> dict[str, str]:
        by_code = sorted(self.labels.items(), key=lambda each: number_of(each[0]) or 0)
        texts = [label for code, label in by_code if code not in self.missing]
        texts = texts or [each for each in self._seen if number_of(each) is None]
        exact = {each: option for each in texts if (option := self._option(each))}
        return suggest(list(dict.fromkeys(texts)), self.options, exact, in_order=bool(self.labels))

    def read(self, cell: str) -> Any:
        found = [each for piece in self._pieces(cell) if (each := self._read_one(piece)) is not None]
        if self.question.kind == "multiple":
            return [each for each in self.options if each in found] or None
        return found[0] if found else None

    def _read_one(self, text: str) -> str | None:
        label, number = self.labels.get(code_of(text)), number_of(text)
        is_code = label is None and number is not None
        option = (self._by_code or {}).get(number or 0) if is_code else self._option(label or text)
        if code_of(text) in self.missing:
            if option:
                raise Unclear(_ALSO_MISSING)
            return None
        if option or (label is None and is_missing(text, among_numbers=False)):
            return option
        if is_code:
            raise Unclear("has no label" if self.labels else "is the code of no option")
        is_whole = self.question.kind != "multiple"
        raise Unclear("is not one of the options", self._suggestions.get(label or text, "") if is_whole else "")

    def meant(self, cell: str, meaning: str) -> Any:
        found = [self._option(each) for each in self._pieces(meaning)]
        if None in found:
            raise Unclear(f"is not one of its options: {' | '.join(self.options[:20])}")
        return [each for each in self.options if each in found] if self.question.kind == "multiple" else found[0]


class NumberDecoder(Decoder):
    def __init__(self, question: Question, file: AnswerFile, *args: Any, **options: Any) -> None:
        super().__init__(file, *args, **options)
        self.question, self.numbers = question, {}
        bare = {cell: cell.strip("$€£ ").removesuffix("%") for cell in self.counts}
        numbers = read_numbers(bare.values(), separator=file.separator)
        for cell, text in bare.items():
            # Each person types numbers their own way, so the others' cannot settle an income of 25.000.
            fitting = {each for each in readings(text) if can_answer(question, each)}
            self.numbers[cell] = None if file.separator and len(fitting) > 1 else numbers.get(text)

    def read(self, cell: str) -> float | None:
        if is_missing(cell):
            return None
        number = self.numbers[cell]
        fits = number is not None and can_answer(self.question, number)
        if code_of(cell) in self.missing:
            if fits and self.question.bounds:
                raise Unclear(_ALSO_MISSING)
            return None
        label = self.labels.get(code_of(cell), "")
        if number_of(label) not in (None, number):
            raise Unclear("is labelled as another number", label)
        means_missing = bool(label) and suggest([label], [], {}, in_order=False).get(label, "")
        if number is None:
            raise Unclear("is not a number that can be read in only one way")
        if not fits:
            raise Unclear("is outside the item’s range", means_missing or "")
        if means_missing or (number in _USUAL_MISSING_CODES and not self.question.bounds):
            raise Unclear("looks like a missing-value code", MISSING)
        return number

    def meant(self, cell: str, meaning: str) -> float:
        number = self.numbers[cell] if meaning == AS_IT_IS else read_numbers([meaning], separator=None).get(meaning)
        if number is None or not can_answer(self.question, number):
            raise Unclear(f"is not a number in the item’s range, nor {MISSING}")
        return number


class TextDecoder(Decoder):
    """For an open answer."""

    def read(self, cell: str) -> str | None:
        text = clean_text(self.labels.get(code_of(cell), cell)).strip()
        return None if code_of(cell) in self.missing or is_missing_text(text) else text

    def meant(self, cell: str, meaning: str) -> str:
        return clean_text(cell if meaning == AS_IT_IS else meaning)


class FactDecoder(TextDecoder):
    """For a demographic. It goes into prompts, where a bare code would mean nothing."""

    def read(self, cell: str) -> str | None:
        if code_of(cell) in self.missing or is_missing(cell, among_numbers=False):
            return None
        label, number = self.labels.get(code_of(cell)), number_of(cell)
        if label and (suggested := suggest([label], [], {}, in_order=False).get(label)) and number is not None:
            raise Unclear("looks like a missing-value code", suggested)
        if self.column.demographic == "age" and number is not None and not label:
            if not 0 < number <= 120:
                raise Unclear("is not an age", MISSING)
            return code_of(cell)
        if label is None and number is not None and self.has_codes:
            raise Unclear(f"is a code, and nothing says which {self.column.demographic} it stands for")
        return tidy(clean_text(label or cell))[:MOST_FACT_CHARACTERS]


class WaveDecoder(Decoder):
    options = [str(each) for each in range(1, MOST_WAVES + 1)]

    def _number(self, cell: str) -> int | None:
        # By its label, if it has one: Stata numbers labels alphabetically, so "post" is 1 and "pre" is 2.
        found = _WAVE.fullmatch(code_of(self.labels.get(code_of(cell), cell)))
        return int(found[1]) if found else None

    def read(self, cell: str) -> int:
        numbers = {self._number(each) for each in self.counts}
        # If there is a wave 0, the file's wave 1 is the second.
        if 0 not in numbers and (number := self._number(cell)) and number <= MOST_WAVES:
            return number
        codes = sorted({code_of(each) for each in self.counts}, key=lambda each: (len(each), each))
        is_ordered = not self.labels and 1 < len(codes) <= MOST_WAVES and all(re.search(r"\d", each) for each in codes)
        raise Unclear("is not a wave counted from 1", str(codes.index(code_of(cell)) + 1) if is_ordered else "")

    def meant(self, cell: str, meaning: str) -> int:
        if meaning not in self.options:
            raise Unclear(f"is not a wave from 1 to {MOST_WAVES}")
        return int(meaning)


def decoder_for(question: Question, file: AnswerFile, column: Column, choices: Choices, *, answers: str) -> Decoder:
    if question.options:
        return OptionDecoder(question, file, column, choices, answers=answers)
    if question.kind == "number":
        return NumberDecoder(question, file, column, choices, answers=answers)
    return TextDecoder(file, column, choices, answers=answers)
