"""The people of a run in its folder: what their agents were compared with, so that the comparison can be checked."""

import json
from collections.abc import Iterator
from datetime import date
from uuid import UUID

from experiments.validation.batteries import Battery
from experiments.validation.people import People, Said, said_by
from simulacra_site.errors import UserError
from simulacra_site.transfer.folders.kinds import File
from simulacra_site.transfer.folders.reading import Folder, reading_at
from simulacra_site.transfer.folders.sheets import Sheet, as_json, json_file

GROUPS = Sheet(
    "people/groups.csv",
    "One row for each real person in the run.",
    {"subject": "Their id.", "groups": "Their subgroup by attribute, as JSON. Ages are in bands."},
)
ANSWERS = Sheet(
    "people/answers.csv",
    "One row for each answer that a person gave in the first two waves. These are real people’s answers.",
    {
        "subject": "Their id.",
        "item": "The item's key.",
        "wave": "1 or 2.",
        "answer": "As JSON: an option's text, a number or a list.",
        "date": "When they gave it, if that is known.",
    },
)
LEFT_OUT = "people/left-out.json"
SHEETS = [GROUPS, ANSWERS]
OTHER_FILES = {LEFT_OUT: "Items that demographic agents are built from, and counts of answers to another wording."}


def people_files(people: People) -> Iterator[File]:
    yield GROUPS.file({"subject": subject, "groups": dict(own)} for subject, own in people.groups.items())
    answers = said_by(people.battery, people.groups)
    yield ANSWERS.file({**each._asdict(), "answer": as_json(each.value), "date": each.on} for each in answers)
    yield json_file(LEFT_OUT, {"demographic": list(people.demographic), "reworded": people.reworded})


def people_in(folder: Folder, battery: Battery | None) -> People | None:
    if battery is None or GROUPS.name not in folder.names:
        return None
    groups, answers = {}, {}
    for place, row in GROUPS.rows(folder):
        with reading_at(place):
            groups[UUID(row["subject"])] = {name: str(group) for name, group in json.loads(row["groups"]).items()}
    for place, row in ANSWERS.rows(folder):
        with reading_at(place):
            on = date.fromisoformat(row["date"]) if row["date"] else None
            said = Said(UUID(row["subject"]), row["item"], int(row["wave"]), json.loads(row["answer"]), on)
            if said.wave not in (1, 2) or said[:3] in answers:
                raise UserError(f"{place}: is not a person's one answer to that item in wave 1 or 2.")
            answers[said[:3]] = said
    left_out = folder.json(LEFT_OUT)
    with reading_at(LEFT_OUT):
        reworded = {key: int(count) for key, count in left_out["reworded"].items()}
        return People(battery, groups, list(answers.values()), list(map(str, left_out["demographic"])), reworded)
