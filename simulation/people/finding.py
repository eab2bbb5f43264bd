"""Finding whom a researcher means: participants by number, code or name, and characters by name."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from django.db.models import QuerySet

from characters.interviews.models import Participant
from characters.models import CharacterVersion
from characters.versions import current_versions, find_version
from simulacra_site.accounts.models import Project
from simulacra_site.errors import UserError
from simulacra_site.text import first_few
from simulation.people.fitting import NAMES_SHOWN

_NUMBERS = re.compile(r"(?:participants? )?(\d{1,9})(?: ?(?:-|–|to) ?(\d{1,9}))?")


def present(project: Project) -> QuerySet[Participant]:
    return project.participants.exclude(state=Participant.State.WITHDRAWN)


def split_names(text: str) -> list[str]:
    return [name.strip() for name in re.split(r"[,;\n]", text) if name.strip()]


def as_ranges(numbers: Iterable[int]) -> str:
    """As `find_people` reads them. The word keeps a number from being taken for someone else's code."""
    unbroken = groupby(enumerate(sorted(numbers)), key=lambda pair: pair[1] - pair[0])
    spans = ([number for _, number in each] for _, each in unbroken)
    return ", ".join(f"Participants {span[0]}-{span[-1]}" if span[1:] else f"Participant {span[0]}" for span in spans)


def find_people(project: Project, names: Sequence[str]) -> list[Participant]:
    roster, found = _Roster(project), []
    for name in names:
        if not (people := roster.exactly(name) or roster.partly(name)):
            raise UserError(f"No participant has the number, code or name “{name}”.")
        found += people
    return list(dict.fromkeys(found))


def find_subjects(project: Project, names: Sequence[str]) -> tuple[list[CharacterVersion], list[Participant]]:
    """A whole name comes before a part of one, and a character before a person of the same name."""
    roster, versions, people = _Roster(project), [], []
    characters = [(_folded(each.character.name), str(each.character_id)) for each in current_versions(project)]
    for name in names:
        wanted = _folded(name)
        found = [] if any(wanted in each for each in characters) else roster.exactly(name)
        if not found and not any(wanted in called or wanted == pk for called, pk in characters):
            found = roster.partly(name)
        if found:
            people += found
        else:
            versions.append(find_version(project, name))
    return list(dict.fromkeys(versions)), list(dict.fromkeys(people))


class _Roster:
    def __init__(self, project: Project) -> None:
        self.by_number = {each.number: each for each in project.participants.defer("demographics", "persona")}
        self.by_name: dict[str, list[Participant]] = {}
        for each in self.by_number.values():
            for called in {_folded(each.code), _folded(each.name), str(each.pk)} - {""}:
                self.by_name.setdefault(called, []).append(each)

    def exactly(self, name: str) -> list[Participant]:
        """A range passes over those who have withdrawn."""
        wanted = _folded(name)
        found = self.by_name.get(wanted, [])
        if numbers := _NUMBERS.fullmatch(wanted):
            first = int(numbers[1])
            if numbers[2] and not found:
                within = [each for number, each in self.by_number.items() if first <= number <= int(numbers[2])]
                return [each for each in within if each.state != Participant.State.WITHDRAWN]
            if not numbers[2] and first in self.by_number:
                found = list(dict.fromkeys([self.by_number[first], *found]))
        return _one(name, found)

    def partly(self, name: str) -> list[Participant]:
        wanted = _folded(name)
        return _one(name, [each for each in self.by_number.values() if wanted and wanted in _folded(each.name)])


def _one(name: str, found: list[Participant]) -> list[Participant]:
    if len(found) > 1:
        choices = first_few(list(map(str, found)), NAMES_SHOWN)
        raise UserError(f"“{name}” could be any of: {choices}. Write it as “{found[0]}”.")
    if found and found[0].state == Participant.State.WITHDRAWN:
        raise UserError(f"{found[0]} has withdrawn.")
    return found


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())
