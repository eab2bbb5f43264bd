"""A character's self-report questions, from the file of each kind."""

import re
from pathlib import PurePosixPath
from string import ascii_uppercase
from typing import Any

from characters.content import Question
from simulacra_site.documents import parse_json, validated
from simulacra_site.errors import UserError
from simulacra_site.text import counted
from simulacra_site.transfer.arrivals import question_problem
from simulacra_site.transfer.formats.published import layout
from simulacra_site.transfer.formats.published.layout import QuestionEntry
from simulacra_site.transfer.formats.published.stories import note_unread
from simulacra_site.transfer.oddities import shortened
from simulacra_site.transfer.sources import Source

_LETTERED = re.compile(r"\(?([A-Za-z])[.):]\s*(.*)", re.DOTALL)


def read_questions(source: Source, folder: PurePosixPath, oddities: list[str]) -> list[Question]:
    paths = {kind: source.find(folder / f"{name}.json") for kind, name in layout.QUESTION_TYPES.items()}
    found: list[tuple[int | None, Question]] = []
    for kind, path in paths.items():
        if path is None:
            oddities.append(f"There is no {layout.QUESTION_TYPES[kind]}.json, so there are no such questions.")
            continue
        entries = _entries(source, path)
        filled = {where: entry for where, entry in entries.items() if not _is_blank(entry)}
        found += [(entry.position, _question(kind, entry, where)) for where, entry in filled.items()]
        if blank := len(entries) - len(filled):
            oddities.append(f"{path.name} has {counted(blank, 'blank question')}, left out.")
    if scenarios := source.find(folder / layout.SCENARIOS):
        oddities.extend(_scenario_oddities(list(_entries(source, scenarios).values())))
    note_unread(source, folder, {*paths.values(), scenarios}, oddities)
    found.sort(key=lambda pair: (pair[0] is None, pair[0] or 0))
    return [question for _, question in found]


def _entries(source: Source, path: PurePosixPath) -> dict[str, QuestionEntry]:
    written = parse_json(source.text(path), path)
    if not isinstance(written, list):
        raise UserError(f"{path} should be a list of questions, in square brackets. Mend it and import again.")
    places = {f"{path}, question {number}": entry for number, entry in enumerate(written, 1)}
    return {where: validated(QuestionEntry, entry, where) for where, entry in places.items()}


def _is_blank(entry: QuestionEntry) -> bool:
    return not entry.question and not any(entry.answer)


def _scenario_oddities(entries: list[QuestionEntry]) -> list[str]:
    blank = sum(map(_is_blank, entries))
    sentences = [f"{layout.SCENARIOS} has {counted(blank, 'blank scenario question')}, left out."] if blank else []
    if filled := len(entries) - blank:
        sentences.append(
            f"{layout.SCENARIOS} has {counted(filled, 'scenario')}, not imported: "
            "scenarios belong to an instrument, not to a character."
        )
    return sentences


def _question(kind: Any, entry: QuestionEntry, where: str) -> Question:
    if not entry.question:
        raise UserError(f"{where} has an answer but no question. Mend it and import again.")
    answers = [answer for answer in entry.answer if answer]
    if kind == "cloze":
        if any(entry.options):
            raise UserError(f"{where} has options, so it is no cloze question. Move it to the file of its kind.")
        question = Question(kind=kind, text=entry.question, accepted=answers, paragraphs=entry.paragraphs)
    else:
        letters, options = _options([option for option in entry.options if option], where)
        key = [_position(answer, letters, options, where) for answer in answers]
        question = Question(kind=kind, text=entry.question, options=options, key=key, paragraphs=entry.paragraphs)
    if problem := question_problem(question):
        raise UserError(f"{where} {problem}. Mend it and import again.")
    return question


def _options(written: list[str], where: str) -> tuple[list[str], list[str]]:
    lettered = [match for option in written if (match := _LETTERED.fullmatch(option))]
    if len(lettered) <= len(written) / 2:
        return list(ascii_uppercase[: len(written)]), written
    letters = [match[1].upper() for match in lettered]
    if len(set(letters)) < len(written):
        raise UserError(f"{where} should give each option a letter of its own, as in “A. …”. Mend it and import again.")
    return letters, [match[2] for match in lettered]


def _position(answer: str, letters: list[str], options: list[str], where: str) -> int:
    if (letter := answer.strip("(). ").upper()) in letters:
        return letters.index(letter)
    for position, (letter, option) in enumerate(zip(letters, options, strict=False)):
        if answer in (option, f"{letter}. {option}"):
            return position
    raise UserError(
        f"{where} has the answer “{shortened(answer, 60)}”, which is not one of its options "
        f"({', '.join(letters)}). Mend it and import again."
    )
