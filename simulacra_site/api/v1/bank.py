"""The agent bank, for an outside researcher. They have no role in the project, so these are all that they reach."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Header, Query, Router
from ninja.errors import HttpError
from pydantic import Field

from simulacra_site.api.taking import note_taken
from simulacra_site.api.v1.access import ApiRequest, grantees_read, grantees_write
from simulacra_site.api.v1.reports import SectionOut, sections_out
from simulacra_site.api.v1.shapes import KEY_FIELD, In, JobStatus, Name, Out, Page, Paging, made_once, page_of
from simulacra_site.jobs import control
from simulacra_site.jobs.models import Job
from simulacra_site.privacy.bank import asking, grants
from simulacra_site.privacy.bank.models import Access, Request, Tier
from simulacra_site.privacy.bank.results import people_in_results, results_for

router = Router(tags=["Agent bank"])
REQUESTS = "/bank/accesses/{uuid:access_id}/requests"
ONE = REQUESTS + "/{uuid:request_id}"


class FixedIn(In):
    instrument: Name = Field(description="One of the access's `instruments`.")


class QuestionsIn(In):
    title: str = Field(min_length=1, max_length=200, description="Participants see it.")
    questions: str = Field(
        max_length=100_000,
        description="Each on one line, with its options on the lines below it and a blank line before the next.",
    )


class AccessOut(Out):
    id: UUID
    bank: str
    standing: str
    tier: int | None
    expires_at: datetime | None
    limit: float | None
    spent: float
    instruments: dict[str, str] = Field(description="The fixed instruments' titles, by name.")


class RequestOut(Out):
    id: UUID
    tier: int
    title: str
    status: Literal["proposed", "declined", "asked", "retired"]
    note: str = Field(description="From the lab's reviewer.")
    run_status: JobStatus | None
    cost: float | None
    created_at: datetime


class RequestDetailOut(RequestOut):
    warnings: list[str]
    sections: list[SectionOut] = Field(description="Empty until the run has ended, and once a request is retired.")


@router.get("/bank/accesses", auth=grantees_read, response=Page[AccessOut])
def list_bank_accesses(request: ApiRequest, paging: Query[Paging]) -> dict[str, Any]:
    """Your own applications to the bank of the token's project."""

    def show(accesses: list[Access]) -> list[dict[str, Any]]:
        return [
            {
                **{name: getattr(each, name) for name in ("id", "standing", "tier", "expires_at", "limit")},
                "bank": each.bank.title,
                "spent": grants.spent(each),
                "instruments": asking.offered_by(each.bank) if each.is_live else {},
            }
            for each in accesses
        ]

    return page_of(request, paging, _accesses(request).select_related("bank").order_by("created_at"), show)


@router.get(REQUESTS, auth=grantees_read, response=Page[RequestOut])
def list_bank_requests(request: ApiRequest, access_id: UUID, paging: Query[Paging]) -> dict[str, Any]:
    found = get_object_or_404(_accesses(request), pk=access_id).requests.select_related("run__job")
    return page_of(request, paging, found.order_by("created_at"), lambda rows: list(map(_listed, rows)))


@router.post("/bank/accesses/{uuid:access_id}/fixed", auth=grantees_write, response={201: RequestDetailOut})
def ask_fixed_instrument(
    request: ApiRequest, response: HttpResponse, access_id: UUID, body: FixedIn, key: str = Header(..., **KEY_FIELD)
) -> dict[str, Any]:
    """Tier 1, with results for groups."""
    access = _granted(request, access_id, Tier.FIXED)
    made = made_once(request, response, key, body, lambda: asking.ask_fixed(access=access, **dict(body)).pk)
    return get_bank_request(request, access_id, made)


@router.post("/bank/accesses/{uuid:access_id}/proposals", auth=grantees_write, response={201: RequestDetailOut})
def propose_questions(
    request: ApiRequest, response: HttpResponse, access_id: UUID, body: QuestionsIn, key: str = Header(..., **KEY_FIELD)
) -> dict[str, Any]:
    """Tier 2: asked once the lab approves them, with results for groups."""
    return _ask(request, response, _granted(request, access_id, Tier.REVIEWED), Tier.REVIEWED, body, key)


@router.post("/bank/accesses/{uuid:access_id}/questions", auth=grantees_write, response={201: RequestDetailOut})
def ask_open_questions(
    request: ApiRequest, response: HttpResponse, access_id: UUID, body: QuestionsIn, key: str = Header(..., **KEY_FIELD)
) -> dict[str, Any]:
    """Tier 3: asked at once, with each agent's answer."""
    return _ask(request, response, _granted(request, access_id, Tier.OPEN), Tier.OPEN, body, key)


@router.get(ONE, auth=grantees_read, response=RequestDetailOut)
def get_bank_request(request: ApiRequest, access_id: UUID, request_id: UUID) -> dict[str, Any]:
    """With its results."""
    found = _own_request(request, access_id, request_id)
    if sections := results_for(found):
        note_taken(request.auth, *people_in_results(found))
    is_partial = sections and found.run and found.run.job.status != Job.Status.FINISHED
    warnings = ["Not every agent was asked every question."] if is_partial else []
    if found.status == Request.Status.RETIRED:
        warnings.append("This report is retired, because someone in it has withdrawn. Delete your copies of it.")
    return {**_listed(found), "warnings": warnings, "sections": sections_out(sections)}


@router.post(f"{ONE}/cancel", auth=grantees_write, response=RequestDetailOut)
def cancel_bank_request(request: ApiRequest, access_id: UUID, request_id: UUID) -> dict[str, Any]:
    if run := _own_request(request, access_id, request_id).run:
        control.cancel(run.job)
    return get_bank_request(request, access_id, request_id)


def _accesses(request: ApiRequest) -> QuerySet[Access]:
    return request.user.bank_accesses.filter(bank__project=request.project)


def _granted(request: ApiRequest, access_id: UUID, tier: int) -> Access:
    access = get_object_or_404(_accesses(request), pk=access_id)
    if not access.reaches(tier):
        raise HttpError(403, f"This needs tier {tier}. The access is below that, or is not in force.")
    return access


def _own_request(request: ApiRequest, access_id: UUID, request_id: UUID) -> Request:
    own = Request.objects.filter(access__in=_accesses(request)).select_related("run__job")
    found = get_object_or_404(own, pk=request_id, access=access_id)
    _granted(request, access_id, found.tier)
    return found


def _ask(request: ApiRequest, response: HttpResponse, access: Access, tier: int, body: QuestionsIn, key: str) -> Any:
    def ask() -> UUID:
        return asking.ask_questions(access=access, tier=tier, title=body.title, text=body.questions).pk

    return get_bank_request(request, access.pk, made_once(request, response, key, body, ask))


def _listed(found: Request) -> dict[str, Any]:
    """Nothing of the job's own messages, which can name a participant."""
    shown = ("id", "tier", "title", "status", "note", "created_at")
    job = found.run and found.run.job
    return {
        **{name: getattr(found, name) for name in shown},
        "run_status": job and job.status,
        "cost": job and job.cost,
    }
