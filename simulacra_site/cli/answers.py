"""The part of `simulacra import` that takes participants' answers."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from simulacra_site.cli.consent import endpoints_named
from simulacra_site.cli.options import list_option, together
from simulacra_site.errors import UserError
from simulacra_site.tables import limits

if TYPE_CHECKING:
    from experiments.validation.importing.choices import Choices
    from experiments.validation.importing.preview import Preview
    from simulacra_site.accounts.models import Project, User
    from simulacra_site.llm.models import Endpoint

answer_options = together(
    click.option("--preview", is_flag=True, help="Answers, transcripts: show how it would be read, and store nothing."),
    click.option("--answers-to", metavar="INSTRUMENT", help="Answers: the instrument, if the columns do not tell."),
    click.option("--labels", metavar="FILE", help="Answers: variable, value, label. Without it: NAME_labels.csv."),
    click.option(
        "--codes",
        type=click.Choice(["positions", "from-zero", "own"]),
        help="Answers: bare numbers are options' positions from 1, or from 0, or the instrument's own codes.",
    ),
    list_option("--missing", metavar="A,B", help="Answers: values that mean no answer, such as -99."),
    click.option("--wave", type=click.IntRange(1, 20), metavar="N", help="Answers: the wave, if the file has none."),
    click.option("--date", "dates", multiple=True, metavar="WAVE=YYYY-MM-DD", help="Answers: the date of a wave."),
    click.option("--date-order", type=click.Choice(["day-first", "month-first"]), help="Answers: for 01/02/2024."),
    click.option("--column", "columns", multiple=True, metavar="NAME=ROLE", help="Answers: person, an item's code…"),
    click.option("--demographic", "facts", multiple=True, metavar="COLUMN=NAME", help="Answers: such as Q2=gender."),
    click.option("--match", "matches", multiple=True, metavar="COLUMN:VALUE=OPTION", help="Answers: what one means."),
    click.option("--accept-suggestions", is_flag=True, help="Answers: take the matches that --preview suggests."),
    click.option("--repeats", type=click.Choice(["first", "last"]), help="Answers: which of a person's rows counts."),
    click.option("--sheet", metavar="NAME", help="Answers: the sheet of a workbook."),
)


def is_for_answers(location: str, options: Mapping[str, Any], project: "Project") -> bool:
    from experiments.validation.catalogue import batteries_in
    from experiments.validation.importing.recognising import SUFFIXES, holds_answers

    path = Path(location)
    if any(options.values()):
        return True
    is_table = path.suffix.casefold() in SUFFIXES and path.is_file() and path.stat().st_size <= limits.MOST_BYTES
    return is_table and holds_answers(_read(path), path.name, batteries_in(project))


def import_answers(
    path: Path,
    options: Mapping[str, Any],
    *,
    project: "Project",
    user: "User",
    consent: str,
    endpoints: Sequence["Endpoint"],
) -> tuple[dict[str, Any], list[str]]:
    """What happened, as a JSON document and as lines."""
    from experiments.validation.importing.files import read_answer_file, read_labels
    from experiments.validation.importing.preview import Preview
    from experiments.validation.importing.storing import NeedsConsent, store

    data, beside = _read(path), path.parent / f"{path.stem}_labels.csv"
    labelled = Path(options["labels"]) if options["labels"] else beside if beside.is_file() else None
    labels = read_labels(_read(labelled), labelled.name) if labelled else None
    file = read_answer_file(data, path.name, sheet=options["sheet"] or "", labels=labels)
    preview = Preview(project, file, _choices(options, file.columns))
    remarks = [*preview.remarks, *([f"Values are decoded by the labels in {labelled.name}."] if labelled else [])]
    document, lines = _document(preview, remarks), [f"{preview.summary}.", *(f"  - {each}" for each in remarks)]
    if options["preview"]:
        return document | {"summary": "Nothing was stored."}, [*_mapping(preview), *lines, *_outlook(preview)]
    if preview.problems:
        raise UserError(
            f"{file.name}: {preview.problems[0]} --preview shows all, and --help the options that settle it."
        )
    allowed = endpoints or endpoints_named(["default"])
    try:
        stored = store(preview, by=user, consent=consent, endpoints=allowed)
    except NeedsConsent as error:
        raise UserError(f"{error} Give --consent TEXT, and --endpoint unless it is the configured one.") from None
    if stored.enrolled and not endpoints:
        places = " and ".join(map(str, allowed))
        remarks.append(f"With no --endpoint given, the new people's material may go to the configured one: {places}.")
        lines.append(f"  - {remarks[-1]}")
    return document | {"summary": str(stored), "stored": vars(stored)}, [*lines, str(stored)]


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(limits.MOST_BYTES + 1)
    except OSError as error:
        raise UserError(
            f"{path} cannot be read: {error.strerror or error}. Answers are imported from one file."
        ) from None


def _pairs(given: Sequence[str], option: str) -> dict[str, str]:
    if malformed := [each for each in given if "=" not in each]:
        raise UserError(f"Write {option}, not “{malformed[0]}”.")
    return {name.strip(): value.strip() for name, _, value in (each.rpartition("=") for each in given)}


def _choices(options: Mapping[str, Any], columns: Sequence[str]) -> "Choices":
    from experiments.validation.importing.choices import Choices

    written = [each if "=" in each else f"{options['wave'] or 1}={each}" for each in options["dates"]]
    try:
        dates = {int(wave): date.fromisoformat(day) for wave, day in _pairs(written, "--date").items()}
    except ValueError:
        raise UserError("Write --date as WAVE=YYYY-MM-DD, such as 2=2024-03-31.") from None
    matches = {}
    for place, meaning in _pairs(options["matches"], "--match as COLUMN:VALUE=OPTION").items():
        # A column's name may hold a colon too.
        column = max(
            (each for each in columns if place.startswith(f"{each}:")), key=len, default=place.partition(":")[0]
        )
        matches[column, place[len(column) + 1 :]] = meaning
    return Choices(
        instrument=options["answers_to"] or "",
        columns=_pairs(options["columns"], "--column as NAME=ROLE"),
        demographics=_pairs(options["facts"], "--demographic as COLUMN=NAME"),
        coding=options["codes"] or "",
        missing=options["missing"] or [],
        matches=matches,
        accepts_suggestions=options["accept_suggestions"],
        wave=options["wave"],
        dates=dates,
        date_order=options["date_order"] or "",
        repeats=options["repeats"] or "",
    )


def _document(preview: "Preview", remarks: list[str]) -> dict[str, Any]:
    return {
        "kind": "answers",
        "instrument": preview.battery and preview.battery.name,
        "answers": len(preview.answers),
        "people": {"new": len(preview.new_people), "known": len(preview.roster.known)},
        "not_counted": {reason: len(rows) for reason, rows in preview.skipped.items()},
        "columns": [{"name": e.name, "holds": e.holds, "demographic": e.demographic} for e in preview.layout.columns],
        "decisions": [vars(each) for each in preview.doubts],
        "problems": preview.problems,
        "notes": remarks,
    }


def _mapping(preview: "Preview") -> Iterator[str]:
    for column in preview.layout.columns:
        also = f"; demographic: {column.demographic}" * bool(column.demographic)
        yield f"{column.name} → {column.holds}{also}  {preview.examples(column)}".replace("ignore; ", "").rstrip()
    for doubt in preview.doubts:
        suggested = f" Suggested: {doubt.suggestion}" * bool(doubt.suggestion)
        yield f"{doubt}{f' Taken as: {doubt.settled}' if doubt.settled else suggested}"


def _outlook(preview: "Preview") -> list[str]:
    return [*(f"To settle: {each}" for each in preview.problems), "This is a preview. Nothing was stored."]
