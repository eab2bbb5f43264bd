"""Answers produced elsewhere, read from a table and judged as one more method."""

from collections import Counter, defaultdict
from uuid import UUID

from django.db import transaction

from judging import key
from judging.acts import locked, log
from judging.models import Case, Study
from judging.scan import STRAIGHT_QUOTES
from judging.studies import MISSING
from judging.wording import OTHER_SOURCE
from simulacra_site.accounts.models import User
from simulacra_site.errors import UserError
from simulacra_site.llm.models import Outcome
from simulacra_site.tables.numbers import is_missing_text, tidy
from simulacra_site.tables.reader import Table, read_table
from simulacra_site.text import clean_text, counted

HEADER = ("character", "scenario", "situation", "answer")
LONGEST_ANSWER = 20_000
MOST_METHODS = 20

Place = tuple[UUID, int]


def blank_rows(study: Study) -> list[tuple[str, str, str, str]]:
    """A row under `HEADER` for each answer that is wanted."""
    places = _places(study).values()
    names = _names({each.case for each in places})
    return [(names[each.case], each.scenario_key, each.scenario, "") for each in places]


@transaction.atomic
def import_answers(*, study: Study, label: str, origin: str, data: bytes, filename: str, by: User) -> list[str]:
    """All or nothing. Gives sentences on what was read."""
    locked(study, Study.Status.DRAFT)
    label, origin, arms = " ".join(clean_text(label).split()), clean_text(origin).strip(), key.arms_of(study)
    if any(arm.label.casefold() == label.casefold() for arm in arms):
        raise UserError(f"This study already has a method called “{label}”. Choose another name.")
    if len(arms) >= MOST_METHODS:
        raise UserError(f"A study compares {MOST_METHODS} methods at most. Remove one first.")
    table, places = read_table(data, filename), _places(study)
    texts = _read(table, places)
    if not texts:
        raise UserError(f"{table.name} has no answers. Fill in its “answer” column and upload it again.")
    arm = key.Arm(study=study, label=label, origin=origin, description=OTHER_SOURCE)
    answers = [
        key.Answer(
            arm=arm,
            case=model.case,
            subjects=model.subjects,
            number=model.number,
            scenario_key=model.scenario_key,
            scenario=model.scenario,
            outcome=Outcome.ANSWERED if place in texts else MISSING,
            text=texts.get(place, ""),
        )
        for place, model in places.items()
    ]
    key.record_arm(arm, answers)
    notes = [f"Imported {counted(len(texts), 'answer')} as “{label}”.", *table.notes]
    if gaps := len(places) - len(texts):
        notes.append(f"The file has nothing for {gaps} of the {len(places)} that are wanted; those count as missing.")
    log(study, "answers imported", by=by, detail=f"{' '.join(notes)} From {clean_text(filename)}: {origin}")
    return notes


@transaction.atomic
def remove_imported(*, arm: key.Arm, by: User) -> None:
    study = locked(arm.study, Study.Status.DRAFT)
    if arm.condition_id:
        raise UserError(f"“{arm.label}” is part of the run, and only imported answers can be removed.")
    key.remove_arm(arm)
    log(study, "imported answers removed", by=by, detail=arm.label)


def _places(study: Study) -> dict[Place, key.Answer]:
    return {(answer.case_id, answer.number): answer for answer in key.places_of(study)}


def _names(cases: set[Case]) -> dict[Case, str]:
    """Two characters of one name are told apart by their ids."""
    names = Counter(_plain(case.name) for case in cases)
    return {case: case.name if names[_plain(case.name)] == 1 else str(case.character_id) for case in cases}


def _plain(text: str) -> str:
    return tidy(text).translate(STRAIGHT_QUOTES).casefold()


def _read(table: Table, places: dict[Place, key.Answer]) -> dict[Place, str]:
    columns = [table.column(name) for name in ("character", "scenario", "answer")]
    cases = {_plain(name): case for case, name in _names({each.case for each in places.values()}).items()}
    scenarios: dict[UUID, dict[str, int]] = defaultdict(dict)
    for (case_id, number), model in places.items():
        scenarios[case_id] |= {_plain(model.scenario_key): number, _plain(model.scenario): number}

    texts: dict[Place, str] = {}
    rows: dict[Place, int] = {}
    for row in table.rows:
        name, scenario, text = (clean_text(row.cells[column]).strip() for column in columns)
        where = f"{table.name}, row {row.number}"
        if (case := cases.get(_plain(name))) is None:
            raise UserError(f"{where}: “{name[:80]}” is not a character in this study. Start from the blank table.")
        if (found := scenarios[case.pk].get(_plain(scenario))) is None:
            raise UserError(
                f"{where}: {case} was not given the scenario “{scenario[:80]}”. Start from the blank table."
            )
        if len(text) > LONGEST_ANSWER:
            raise UserError(f"{where}: the answer is over {LONGEST_ANSWER:,} characters, which is the limit.")
        if is_missing_text(text):
            continue
        place = case.pk, found
        if texts.setdefault(place, text) != text:
            raise UserError(f"{where}: {case} has another answer to that scenario in row {rows[place]}. Keep one.")
        rows.setdefault(place, row.number)
    return texts
