"""Reading studies. Everything comes through `load_study`, which leaves the key behind while a study is blind.

Opening, closing and unblinding are left to the pages, where each is a person's deliberate act.
"""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.http import StreamingHttpResponse
from ninja import Query, Router
from pydantic import Field

from judging.board import board_of
from judging.models import Study
from judging.panels import seated_conflicts
from judging.report.data import Counting, Rating
from judging.report.loading import load_study, with_texts
from judging.report.stored import StudyReport, data_from
from judging.report.tidy import COLUMNS, tidy_columns, tidy_rows
from judging.views.lookup import study_of
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Sighting
from simulacra_site.api.v1.access import ApiRequest, researchers_read
from simulacra_site.api.v1.reports import AS_ZIP, SectionOut, sections_out
from simulacra_site.api.v1.shapes import Interval, Out, Page, Paging, page_of
from simulacra_site.errors import UserError
from simulacra_site.transfer.folders.views import folder_download

router = Router(tags=["Studies"])
ONE = "/studies/{uuid:study_id}"
CountingName = Literal["usual", "all", "strict"]
COUNTING = Query("usual", description="all counts excluded judges too; strict also leaves out what they wrote.")


class StudyOut(Out):
    id: UUID
    number: int
    name: str
    status: Literal["draft", "open", "closed", "unblinded"]
    is_rehearsal: bool = Field(description="Every judge is a model, so every rating is model-labelled.")
    created_at: datetime
    opened_at: datetime | None
    closed_at: datetime | None
    unblinded_at: datetime | None


class JudgeOut(Out):
    judge: str = Field(description="The pseudonym that ratings give.")
    side: str
    state: str
    done: int
    to_do: int
    expects_more: bool
    is_model: bool
    is_excluded: bool
    warnings: list[str]


class IccOut(Out):
    form: str
    value: float | None
    ci95: Interval | None
    reason: str = Field(description="Why the value or the interval is undefined.")
    targets: int
    raters: int


class StudyReportOut(Out):
    is_unblinded: bool
    is_rehearsal: bool
    agreement: dict[str, IccOut] = Field(description="The figure to report, by task.")
    disclosures: list[str]
    sections: list[SectionOut]


def _column(name: str) -> Any:
    return Field(None, description=COLUMNS[name])


class RatingOut(Out):
    """A row of `ratings.csv`. Until the study is unblinded, the fields from `method` on are null."""

    item: int = _column("item")
    task: str = _column("task")
    character: str = _column("character")
    judge: str = _column("judge")
    side: str = _column("side")
    labelled_by: str = _column("labelled_by")
    model: str = _column("model")
    score: int | None = _column("score")
    score_label: str = _column("score_label")
    counted: int = _column("counted")
    why_not_counted: str = _column("why_not_counted")
    purpose: str = _column("purpose")
    outcome: str = _column("outcome")
    set_aside: int = _column("set_aside")
    author: str = _column("author")
    disclosures_on_judge: str = _column("disclosures_on_judge")
    method: str | None = _column("method")
    scenario: int | None = _column("scenario")
    seconds: float | None = _column("seconds")
    text: str | None = _column("text")
    situation: str | None = _column("situation")
    statement: str | None = _column("statement")
    reaction: str | None = _column("reaction")
    answer: str | None = _column("answer")


@router.get("/studies", auth=researchers_read, response=Page[StudyOut])
def list_studies(request: ApiRequest, paging: Query[Paging]) -> dict[str, Any]:
    return page_of(request, paging, request.project.studies.exclude(status=Study.Status.DISCARDED).order_by("number"))


@router.get(ONE, auth=researchers_read, response=StudyOut)
def get_study(request: ApiRequest, study_id: UUID) -> Study:
    """Counts as having seen the study's run, as every route under it does."""
    return study_of(request, study_id)


@router.get(f"{ONE}/judges", auth=researchers_read, response=Page[JudgeOut])
def list_judges(request: ApiRequest, study_id: UUID, paging: Query[Paging]) -> dict[str, Any]:
    """How far each has got."""
    study = study_of(request, study_id)
    board = board_of(study, on_hold=frozenset(each.judge.pk for each in seated_conflicts(study)))
    judges = [
        {
            **{name: getattr(each, name) for name in ("state", "done", "to_do", "expects_more")},
            "judge": each.judge.pseudonym,
            "side": each.judge.side,
            "is_model": each.judge.model_id is not None,
            "is_excluded": each.judge.excluded_at is not None,
            "warnings": each.quality.warnings,
        }
        for each in sorted(board.standings, key=lambda each: each.judge.number)
    ]
    return page_of(request, paging, judges)


@router.get(f"{ONE}/ratings", auth=researchers_read, response=Page[RatingOut])
def list_ratings(request: ApiRequest, study_id: UUID, paging: Query[Paging], counting: CountingName = COUNTING) -> Any:
    """Once unblinded they hold texts, and reading them counts as having seen the characters."""
    study = study_of(request, study_id)
    kept = StudyReport.of(study, _counting(counting)).stored("ratings")
    data = data_from(kept) if kept else load_study(study, with_jung=False)
    if data.is_unblinded:
        characters = study.cases.values_list("character", flat=True)
        record_sightings(user=request.user, project=request.project, kind=Sighting.Kind.CHARACTER, targets=characters)

    def show(ratings: list[Rating]) -> list[dict[str, object]]:
        rows = tidy_rows(data, with_texts(study, data, ratings), _counting(counting))
        return [dict(zip(tidy_columns(data), row, strict=True)) for row in rows]

    return page_of(request, paging, data.ratings, show)


@router.get(f"{ONE}/report", auth=researchers_read, response=StudyReportOut)
def get_study_report(request: ApiRequest, study_id: UUID, counting: CountingName = COUNTING) -> dict[str, Any]:
    """Agreement once the study is closed, and scores by method once it is unblinded."""
    study = study_of(request, study_id)
    if not study.closed_at:
        raise UserError(f"“{study}” has no report until it is closed, which is done on its page.")
    kept = StudyReport.of(study, _counting(counting))
    parts = {name: kept.part(name) for name in ("figures", "whole")} if kept.is_large() else kept.work_out()
    return {**parts["figures"], "is_rehearsal": study.is_rehearsal, "sections": sections_out(parts["whole"])}


@router.get(f"{ONE}/export", auth=researchers_read, openapi_extra=AS_ZIP)
def export_study(request: ApiRequest, study_id: UUID) -> StreamingHttpResponse:
    """The folder that `simulacra verify` checks, as a zip."""
    return folder_download(request, "study", study_of(request, study_id))


def _counting(name: CountingName) -> Counting:
    return Counting[name.upper()]
