"""A study as a folder: its ratings, and the report that follows from them. Until it is unblinded, no key."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from django.db.models import QuerySet
from pydantic import TypeAdapter

from judging import key
from judging.models import Study
from judging.report.data import Rating, StudyData
from judging.report.loading import each_with_texts, load_study, why_all_is_withheld
from judging.report.tidy import COLUMNS, rating_from, tidy_columns, tidy_rows
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Project, Sighting, User
from simulacra_site.errors import UserError
from simulacra_site.transfer.folders.codebook import codebook
from simulacra_site.transfer.folders.figures import is_same, quoted, report_files, report_problems
from simulacra_site.transfer.folders.kinds import File, Kind
from simulacra_site.transfer.folders.reading import Folder, reading_at
from simulacra_site.transfer.folders.sheets import Sheet, csv_lines, json_file, text_file

if TYPE_CHECKING:
    from judging.report.report import Report

STUDY = "study.json"
OTHER_FILES = {
    STUDY: "The design, scales, judges, methods, disclosures and Jung scores: all that the figures need but ratings.",
    "wording.json": "The guidelines and the consent text that judges were given.",
    "paper.md": "A methods paragraph, the disclosures and, once the study is unblinded, the results.",
    "paper.tex": "The same in LaTeX.",
}


class StudyFolder(Kind):
    name = "study"

    def records(self, project: Project) -> QuerySet[Study]:
        return project.studies.exclude(status=Study.Status.DISCARDED)

    def admit(self, record: Study, *, user: User) -> None:
        if record.opened_at is None:
            raise UserError(f"“{record}” is a draft, so it has no ratings. Open it, or export its run.")
        if reason := why_all_is_withheld(record):
            raise UserError(reason)
        seen = {Sighting.Kind.RUN: [key.source_of(record).run_id]}
        if record.status == Study.Status.UNBLINDED:
            seen[Sighting.Kind.CHARACTER] = list(record.cases.values_list("character", flat=True))
        for kind, targets in seen.items():
            record_sightings(user=user, project=record.project, kind=kind, targets=targets)

    def files(self, record: Study) -> Iterator[File]:
        data = load_study(record)
        sheet = _ratings_sheet(data)
        yield codebook(title=data.title, about=_about(data, record), sheets=[sheet], others=OTHER_FILES)
        yield json_file(
            STUDY, {name: part for name, part in asdict(replace(data, ratings=[])).items() if name != "ratings"}
        )
        yield json_file("wording.json", {"guidelines": record.guidelines, "consent": record.consent})
        yield sheet.name, csv_lines(list(sheet.columns), tidy_rows(data, each_with_texts(record, data, data.ratings)))
        report = _report(data)
        yield from (text_file(name, text) for name, text in _papers(report).items())
        yield from report_files(list(report.sections.values()))

    def problems(self, folder: Folder) -> Iterator[str]:
        with reading_at(STUDY):
            data = TypeAdapter(StudyData).validate_python({**folder.json(STUDY), "ratings": []})
        ratings: dict[tuple[int, str], Rating] = {}
        items: dict[int, tuple[object, ...]] = {}
        rows = list(_ratings_sheet(data).rows(folder))
        for place, row in rows:
            folder.count("ratings")
            with reading_at(place):
                rating = _checked(data, rating_from(row), place)
            about = (rating.task, rating.character, rating.method, rating.purpose, rating.author)
            if ratings.setdefault((rating.item, rating.judge), rating) is not rating:
                raise UserError(f"{place}: {quoted(rating.judge)} has rated item {rating.item} in an earlier row.")
            if items.setdefault(rating.item, about) != about:
                yield f"{place}: says something else of item {rating.item} than an earlier row does."
        data = replace(data, ratings=list(ratings.values()))
        for (place, row), values in zip(rows, tidy_rows(data, data.ratings), strict=True):
            for (column, cell), due in zip(row.items(), values, strict=True):
                if not is_same(cell, due):
                    yield f"{place}, column {quoted(column)}: holds {quoted(cell)}, but the data give {quoted(due)}."
        report = _report(data)
        yield from report_problems(folder, list(report.sections.values()))
        yield from (
            f"{name}: is not what the data give." for name, text in _papers(report).items() if folder.text(name) != text
        )


def _report(data: StudyData) -> "Report":
    # SciPy takes a second to import, which starting the site should not wait for.
    from judging.report.report import report_of

    return report_of(data)


def _papers(report: "Report") -> dict[str, str]:
    return {"paper.md": report.paper.markdown, "paper.tex": report.paper.latex}


def _ratings_sheet(data: StudyData) -> Sheet:
    about = "A row for each task that a judge did, counted or not."
    return Sheet("ratings.csv", about, {name: COLUMNS[name] for name in tidy_columns(data)})


def _checked(data: StudyData, rating: Rating, place: str) -> Rating:
    if rating.score is not None and not 1 <= rating.score <= len(data.options[rating.task]):
        raise UserError(f"{place}: the score {rating.score} is not on its task's scale.")
    for name in filter(None, (rating.judge, rating.author)):
        if name not in data.judge:
            raise UserError(f"{place}: {quoted(name)} is not among the judges in {STUDY}.")
    if rating.method and rating.method not in [each.label for each in data.methods]:
        raise UserError(f"{place}: {quoted(rating.method)} is not among the methods in {STUDY}.")
    return rating


def _about(data: StudyData, study: Study) -> str:
    sentences = ["A study of Simulacra, in which judges scored simulated people. Its disclosures are in paper.md."]
    if data.is_rehearsal:
        sentences.append("**It is a rehearsal: every rating is model-labelled.**")
    if not study.closed_at:
        sentences.append("**It was still open, so its figures are not final.**")
    if not data.is_unblinded:
        sentences.append("It was still blind, so this folder holds no key, no text and no figure by method.")
    return " ".join(sentences)
