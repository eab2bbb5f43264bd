"""Applying to the bank, and an administrator's decisions."""

from datetime import datetime
from decimal import Decimal

from django.db import transaction
from django.db.models import QuerySet, Sum
from django.utils import timezone

from simulacra_site.accounts.archiving import require_open
from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import User
from simulacra_site.errors import UserError
from simulacra_site.jobs import control
from simulacra_site.jobs.models import Job
from simulacra_site.privacy.bank.models import Access, Bank, Request

MOST_WAITING = 200


@transaction.atomic
def apply(*, bank: Bank, user: User, institution: str, purpose: str, ethics: str, wanted: int) -> Access:
    waiting = locked(bank).accesses.filter(status=Access.Status.APPLIED)
    if waiting.filter(user=user).exists():
        raise UserError("You have an application waiting already.")
    if waiting.count() >= MOST_WAITING:
        raise UserError("Too many applications are waiting for a decision. Try again later.")
    return bank.accesses.create(
        user=user, name=user.name, institution=institution, purpose=purpose, ethics=ethics, wanted=wanted
    )


@transaction.atomic
def grant(*, access: Access, tier: int, expires_at: datetime, limit: Decimal, by: User, note: str = "") -> None:
    """Also changes an earlier grant. A request that stopped at the old limit goes on under a higher one."""
    if expires_at <= timezone.now():
        raise UserError("That date has passed. Give a later one, or revoke the access.")
    require_open(access.bank.project_id)
    locked(access.bank)
    _decide(access, by, status=Access.Status.GRANTED, tier=tier, expires_at=expires_at, limit=limit, note=note)
    for job in unfinished_jobs(access):
        budget = max(limit - spent(access) + job.budget_used, Decimal(0))
        control.set_budget(job, budget)
        if job.run.bank_request.tier > tier:
            control.cancel(job)
        elif job.status == Job.Status.PAUSED and budget > (job.budget or 0):
            control.resume(job)


@transaction.atomic
def refuse(*, access: Access, by: User, note: str = "") -> None:
    """Declines an application, or revokes a grant and stops what it has running."""
    locked(access.bank)
    access.refresh_from_db()
    _decide(access, by, status=Access.Status.REVOKED if access.tier else Access.Status.DECLINED, note=note)
    access.requests.filter(status=Request.Status.PROPOSED).update(status=Request.Status.DECLINED)
    for job in unfinished_jobs(access):
        control.cancel(job)


def spent(access: Access) -> Decimal:
    return _jobs(access).aggregate(total=Sum("budget_used"))["total"] or Decimal(0)


def unfinished_jobs(access: Access) -> QuerySet[Job]:
    return _jobs(access).exclude(status__in=[Job.Status.FINISHED, Job.Status.CANCELLED])


def locked(bank: Bank) -> Bank:
    return Bank.objects.select_for_update(no_key=True).get(pk=bank.pk)


def _jobs(access: Access) -> QuerySet[Job]:
    return Job.objects.filter(run__bank_request__access=access)


def _decide(access: Access, by: User, **fields: object) -> None:
    Access.objects.filter(pk=access.pk).update(**fields)
    access.refresh_from_db()
    detail = f"tier {access.tier} until {access.expires_at:%Y-%m-%d}, up to ${access.limit}" if access.is_live else ""
    record_event(f"bank access {access.status}", project=access.bank.project, actor=by, target=access.pk, detail=detail)
