"""All that an import would store and leave out, worked out without storing anything."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from characters.interviews.demographics import plain_name
from experiments.validation.answers import is_same_answer, stored_answers
from experiments.validation.batteries import Battery
from experiments.validation.catalogue import batteries_in, battery_named
from experiments.validation.importing.choices import FIRST, Choices
from experiments.validation.importing.decoding import Decoded, Doubt, FactDecoder, WaveDecoder, decoder_for
from experiments.validation.importing.files import AnswerFile, squeezed
from experiments.validation.importing.layout import ANSWER, ARM, DATE, IGNORE, PERSON, WAVE, Column, lay_out
from experiments.validation.importing.roster import code_in, roster_of
from simulacra_site.accounts.models import Project
from simulacra_site.errors import UserError
from simulacra_site.tables.dates import read_dates
from simulacra_site.tables.numbers import is_missing, tidy
from simulacra_site.tables.reader import Row, rows_named
from simulacra_site.text import counted, first_few


class Read(NamedTuple):
    value: Any
    on: date | None
    row: int


class Preview:
    def __init__(self, project: Project, file: AnswerFile, choices: Choices) -> None:
        self.project, self.file, self.choices = project, file, choices
        batteries = [battery_named(project, choices.instrument)] if choices.instrument else batteries_in(project)
        self.layout = lay_out(file, batteries, choices)
        self.battery: Battery | None = self.layout.items.battery if self.layout.items else None
        self._problems = list(self.layout.problems)
        self.skipped = {reason: list(rows) for reason, rows in file.skipped.items()}
        self.notes = list(file.notes)
        self._codes = self._people()
        self._leave_out_rows()
        # By column.
        self.decoded = {each.name: self._decode(each) for each in self.layout.columns if each.cells}
        self._waves, self._dates = self._read_waves(), self._read_dates()
        # By a person's code in lower case, then for answers by item and wave.
        self.answers: dict[tuple[str, str, int], Read] = {}
        self.facts: dict[str, dict[str, str]] = {}
        self.missing = self.already_here = 0
        self._read_answers()
        self._read_facts()
        self._compare_with_stored()

    def _cells(self, role: str) -> dict[int, str]:
        column = self.layout.the(role)
        return {row.number: cell for row, cell in column.cells} if column else {}

    def _names(self, role: str) -> dict[int, str]:
        """By row, each cell's label if it has one: its code means nothing outside this file."""
        column = self.layout.the(role)
        return {row.number: self.file.label(column.name, cell) or cell for row, cell in column.cells} if column else {}

    def _people(self) -> dict[int, str]:
        """By row."""
        cells = self._names(PERSON)
        codes = {cell: code_in(cell) for cell in dict.fromkeys(cells.values())}
        self.roster = roster_of(self.project, list(filter(None, codes.values())))
        self._problems += self.roster.problems
        column = self.layout.the(PERSON)
        if column and squeezed(column.name) == "responseid":
            self.notes.append(
                "People are told apart by Qualtrics’s response id, which is new each time that someone answers. To "
                "join two waves, or to recognise someone who withdrew, choose a column with your own codes."
            )
        return {row: codes[cell].casefold() for row, cell in cells.items() if codes[cell]}

    def _leave_out_rows(self) -> None:
        if not self.layout.the(PERSON):
            return
        for row in self.file.rows:
            if row.number not in self._codes:
                self.skipped.setdefault("no person’s code", []).append(row)
            elif self._codes[row.number] in self.roster.withdrawn:
                self.skipped.setdefault("the person has withdrawn", []).append(row)
                del self._codes[row.number]
        for column in self.layout.columns:
            column.cells = [each for each in column.cells if each[0].number in self._codes]

    def _decode(self, column: Column) -> Decoded:
        if column.item and self.layout.items:
            answers, question = self.layout.the(ANSWER), self.layout.items.question(column.item)
            name = answers.name.casefold() if answers else ""
            return decoder_for(question, self.file, column, self.choices, answers=name).decode()
        if column.role == WAVE:
            return WaveDecoder(self.file, column, self.choices).decode()
        return FactDecoder(self.file, column, self.choices).decode() if column.demographic else Decoded()

    def _read_waves(self) -> dict[int, int | None]:
        """By row."""
        column = self.layout.the(WAVE)
        if column is None:
            if not self.choices.wave and any(each.item and not each.wave for each in self.layout.columns):
                self.notes.append("The file does not say which wave it is, so it is taken as wave 1.")
            return dict.fromkeys(self._codes, self.choices.wave or 1)
        if self.choices.wave:
            self._problems.append(f"A wave was given, but “{column.name}” gives each row’s. Drop one or the other.")
        cells, values = self._cells(WAVE), self.decoded.get(column.name, Decoded()).values
        if blank := [row for row in self.file.rows if row.number in self._codes and row.number not in cells]:
            self._problems.append(f"There is nothing under “{column.name}” in {rows_named(blank)}. Give each its wave.")
        for row, cell in column.cells:
            if cell in values and values[cell] is None:
                self.skipped.setdefault("the wave was matched to missing", []).append(row)
        return {row: values.get(cells.get(row, "")) for row in self._codes}

    def _read_dates(self) -> dict[int, date]:
        """By row."""
        cells, column = self._cells(DATE), self.layout.the(DATE)
        written = {cell: tidy(cell) for cell in dict.fromkeys(cells.values()) if not is_missing(cell)}
        try:
            dates = read_dates(list(written.values()), self.choices.date_order)
        except UserError as error:
            self._problems.append(f"Under “{column and column.name}”: {error}")
            return {}
        return {row: dates[written[cell]] for row, cell in cells.items() if cell in written}

    def _given(self) -> Iterator[tuple[Row, str, int, Any, date | None]]:
        items, arms, unplaced = self.layout.items, self._names(ARM), list[tuple[Column, Row]]()
        columns = [each for each in self.layout.columns if each.item and each.cells]
        # A row with several waves side by side has one date, which cannot be that of them all.
        dates = {} if len({each.wave for each in columns}) > 1 else self._dates
        for column in columns:
            assert items
            values = self.decoded[column.name].values
            for row, cell in column.cells:
                wave = column.wave or self._waves.get(row.number)
                if cell not in values or wave is None or row.number not in self._codes:
                    continue
                if values[cell] is None:
                    self.missing += 1
                elif key := items.key(column.item, arms.get(row.number, "")):
                    yield row, key, wave, values[cell], self.choices.dates.get(wave) or dates.get(row.number)
                else:
                    unplaced.append((column, row))
        for column, row in unplaced[:1]:
            self._problems.append(
                f"“{column.name}” is asked in several arms, and row {row.number} does not say in which. Choose a "
                "column that gives each person’s arm by its name or number."
            )

    def _read_answers(self) -> None:
        given, chosen = list(self._given()), self.choices.repeats
        # A wide row is one sitting, and two sittings must not be blended. In a long file, each row stands alone.
        is_long = self.layout.is_long
        rows: dict[tuple[str, int, str], dict[int, dict[str, Read]]] = {}
        for row, key, wave, value, on in given:
            sittings = rows.setdefault((self._codes[row.number], wave, key if is_long else ""), {})
            sittings.setdefault(row.number, {})[key] = Read(value, on, row.number)
        clashes, dropped = [], set[int]()
        for (code, wave, _), sittings in rows.items():
            kept = (min if chosen == FIRST or not chosen else max)(sittings)
            for number in sittings.keys() - {kept}:
                dropped.add(number)
                if {k: each.value for k, each in sittings[number].items()} != {
                    k: each.value for k, each in sittings[kept].items()
                }:
                    clashes.append((min(kept, number), max(kept, number), wave))
            self.answers |= {(code, key, wave): read for key, read in sittings[kept].items()}
        if clashes and not chosen:
            first, second, wave = min(clashes)
            self._problems.append(
                f"Rows {first} and {second} are the same person in wave {wave}, with different answers"
                f"{f' ({len(clashes):,} such pairs in all)' if clashes[1:] else ''}. Choose a column that gives the "
                "wave, or say whether the first or the last counts."
            )
        elif dropped:
            self.skipped["a repeat by the same person"] = [row for row in self.file.rows if row.number in dropped]

    def _read_facts(self) -> None:
        """Where they differ, the earliest wave's count: a later one's would tell the agent too much."""
        found = [
            (column.wave or self._waves.get(row.number) or 1, row.number, column.demographic, value)
            for column in self.layout.columns
            if column.demographic
            for row, cell in column.cells
            if row.number in self._codes and (value := self.decoded[column.name].values.get(cell)) is not None
        ]
        for _, row, name, value in sorted(found, key=lambda each: each[:2]):
            text = ", ".join(value) if isinstance(value, list) else value if isinstance(value, str) else f"{value:g}"
            self.facts.setdefault(self._codes[row], {}).setdefault(name, text)
        differing = Counter[str]()
        for code, person in self.roster.known.items():
            held = {plain_name(name): str(value) for name, value in person.demographics.items() if value}
            own = self.facts.pop(code, {})
            differing.update(name for name in own if held.get(name, own[name]).casefold() != own[name].casefold())
            if unknown := {name: value for name, value in own.items() if name not in held}:
                self.facts[code] = unknown
        for name, count in differing.items():
            self.notes.append(f"Another {name} is on record for {counted(count, 'person', 'people')}, and is kept.")

    def _compare_with_stored(self) -> None:
        if self.battery is None:
            return
        stored = stored_answers(self.battery, [each.pk for each in self.roster.known.values()])
        clashes = []
        for (code, key, wave), read in self.answers.items() if stored else ():
            if (person := self.roster.known.get(code)) and (person.pk, key, wave) in stored:
                if is_same_answer(stored[person.pk, key, wave], read.value):
                    self.already_here += 1
                else:
                    clashes.append((read.row, str(person), key, wave))
        if clashes:
            row, name, key, wave = min(clashes)
            self._problems.append(
                f"{counted(len(clashes), 'answer differs', 'answers differ')} from what is stored, starting with "
                f"{key} of {name} in wave {wave} (row {row}). A stored answer is never changed. If these are later "
                "answers, give them the next wave."
            )

    @cached_property
    def doubts(self) -> list[Doubt]:
        return [doubt for each in self.decoded.values() for doubt in each.doubts]

    @cached_property
    def problems(self) -> list[str]:
        """Nothing can be stored while there is one."""
        problems = list(self._problems)
        if coded := [name for name, each in self.decoded.items() if each.needs_coding]:
            problems.append(
                f"{counted(len(coded), 'column holds', 'columns hold')} bare numbers, starting with “{coded[0]}”, and "
                "nothing says which option each stands for. Give the file’s labels, or say how the options were coded."
            )
        if still := [each for each in self.doubts if not each.settled]:
            suggested = sum(bool(each.suggestion) for each in still)
            first = next((each for each in still if not each.suggestion), still[0])
            problems.append(
                f"{counted(len(still), 'value needs', 'values need')} a decision. {first}"
                + (f" There is a suggestion for {suggested:,} of them, to check and accept." if suggested else "")
            )
        if not problems and not self.answers and not self.facts and not self.roster.known:
            problems.append("Nothing in the file counts, so there is nothing to import.")
        return problems

    @cached_property
    def new_people(self) -> dict[str, str]:
        """Someone who gave nothing is not enrolled."""
        gave = {code for code, _, _ in self.answers} | self.facts.keys()
        return {code: spelt for code, spelt in self.roster.new.items() if code in gave}

    @cached_property
    def summary(self) -> str:
        new, people = len(self.new_people), len(self.new_people) + len(self.roster.known)
        whom = f"{counted(people, 'person', 'people')}, {new:,} of them new"
        if self.battery is None or not any(each.item for each in self.layout.columns):
            return f"Demographics of {whom}"
        waves = sorted({wave for _, _, wave in self.answers})
        items = counted(len({key for _, key, _ in self.answers}), "item")
        when = f" in {'waves' if waves[1:] else 'wave'} {' and '.join(map(str, waves))}" if waves else ""
        return f"{counted(len(self.answers), 'answer')} to {items} of {self.battery.name}{when}, from {whom}"

    @cached_property
    def remarks(self) -> list[str]:
        """What was left out or assumed."""
        found = [
            f"Not counted, {why}: {counted(len(rows), 'row')} ({rows_named(rows)})."
            for why, rows in self.skipped.items()
        ]
        counts = {
            "{} read as missing.": (self.missing, "value is", "values are"),
            "{} already stored.": (self.already_here, "answer is", "answers are"),
            "{} matched by a suggestion that was accepted, or by you.": (
                sum(bool(each.settled) for each in self.doubts),
                "value is",
                "values are",
            ),
        }
        found += [sentence.format(counted(*count)) for sentence, count in counts.items() if count[0]]
        if not self._problems and (idle := len(self.roster.new) - len(self.new_people)):
            found.append(f"Not enrolled, since nothing of theirs was read: {counted(idle, 'person', 'people')}.")
        if unread := [each.name for each in self.layout.columns if each.holds == IGNORE and not each.demographic]:
            found.append(f"Not read, and not kept: {_some(unread)}.")
        answered = {key for _, key, _ in self.answers}
        if self.battery and answered and (absent := [key for key in self.battery.questions if key not in answered]):
            found.append(f"The file has no answer to {counted(len(absent), 'item')}: {_some(absent)}.")
        if facts := sorted({each.demographic for each in self.layout.columns} - {""}):
            found.append(f"Kept as demographics: {_some(facts)}.")
        if undated := sorted({wave for (_, _, wave), read in self.answers.items() if read.on is None}):
            found.append(
                f"Answers of wave {' and '.join(map(str, undated))} have no date. Reports need dates to show the gap "
                "between waves, and they cannot be added afterwards."
            )
        return [*found, *self.notes]

    def examples(self, column: Column) -> str:
        """Its first few values, each with what it is read as."""
        values, shown = self.decoded.get(column.name, Decoded()).values, []
        for cell in list(dict.fromkeys(cell for _, cell in column.cells[:200]))[:3]:
            value = values.get(cell, cell)
            text = "missing" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
            shown.append(tidy(cell)[:40] + (f" = {text[:40]}" if text != cell else ""))
        return " · ".join(shown)

    @property
    def digest(self) -> str:
        """Differs if anything else would be stored."""
        what = (self.battery and self.battery.name, self.answers, self.facts, self.new_people)
        return hashlib.sha256(repr(what).encode(errors="replace")).hexdigest()


def _some(names: list[str]) -> str:
    return first_few([each[:40] for each in names], 15)
