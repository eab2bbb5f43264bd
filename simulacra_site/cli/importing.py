"""`simulacra import`: recognises what it is given, and stores all of it or none."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from simulacra_site.cli.answers import answer_options, import_answers, is_for_answers
from simulacra_site.cli.consent import consent_options, endpoints_named
from simulacra_site.cli.options import json_option, project_option
from simulacra_site.cli.people import PEOPLE_OPTIONS, import_people, people_options, preview_people
from simulacra_site.cli.printing import show
from simulacra_site.cli.session import opened_project
from simulacra_site.errors import UserError

if TYPE_CHECKING:
    from simulacra_site.transfer.reports import Report


@click.command("import")
@click.argument("location", metavar="PATH|GIT_URL")
@consent_options
@people_options
@answer_options
@project_option
@json_option
def import_(
    location: str, consent: str, endpoints: Sequence[str], project: str | None, as_json: bool, **reading: Any
) -> None:
    """Import characters from a folder, a zip, a JSONL file or a git repository; or a questionnaire, inventory,
    human reference, target vectors or scenarios from a CSV, XLSX or QSF file; or participants' answers from a CSV,
    XLSX, SPSS or Stata file; or real people from transcripts (WebVTT, SRT, DOCX, text) or genagents folders.

    Importing the same thing twice changes nothing. If any file is broken, nothing is stored.
    """
    of_people = {name: reading.pop(name) for name in PEOPLE_OPTIONS}
    with opened_project(project) as (opened, user):
        from simulacra_site.transfer.importing import read_location, record_report_seen
        from simulacra_site.transfer.people.arrivals import People

        terms: dict[str, Any] = {"project": opened, "user": user, "consent": consent}
        terms["endpoints"] = endpoints_named(endpoints)
        # --preview alone says that a table holds answers, but nothing about any other file.
        is_table = Path(location).suffix.casefold() in (".csv", ".tsv", ".xlsx")
        if is_for_answers(location, reading | {"preview": reading["preview"] and is_table}, opened):
            return show(*import_answers(Path(location), reading, **terms), as_json=as_json)
        parcel = read_location(location)
        report: Report
        if isinstance(parcel, People):
            if reading["preview"]:
                return show(*preview_people(parcel, of_people, opened), as_json=as_json)
            report = import_people(parcel, of_people, **terms)
        elif reading["preview"] or any(of_people.values()):
            raise UserError(f"{location} holds no participants, so the options for them do not apply. Leave those out.")
        else:
            report = parcel.store(project=opened, user=user)
            record_report_seen(report, project=opened, user=user)
    return show({"summary": report.summary, **report.model_dump(mode="json")}, _lines(report), as_json=as_json)


def _lines(report: "Report") -> Iterator[str]:
    for entry in report.entries:
        version = f", version {entry.version}" if entry.version else ""
        yield f"{entry.name}: {entry.outcome}{version}. {entry.holds}. {entry.remark}".rstrip()
        yield from map(_bullet, entry.oddities)
    if report.notes:
        yield "The whole set:"
        yield from map(_bullet, report.notes)
    yield ""
    for licence, names in report.licences.items():
        yield f"Licence of {'all' if len(names) == len(report.entries) else ', '.join(names)}: {licence}"
    yield report.summary


def _bullet(sentence: str) -> str:
    return textwrap.fill(sentence, 110, initial_indent="  - ", subsequent_indent="    ", break_on_hyphens=False)
