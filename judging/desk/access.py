"""Letting a judge in: by a cookie that their link sets for their own pages alone, or by their account."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from judging.conflicts import is_barred
from judging.models import Judge, Study
from judging.prepared import Prepared, fields_of, stored
from simulacra_site.accounts.access import public
from simulacra_site.accounts.archiving import Archived

COOKIE = "judge"
COOKIE_SECONDS = 30 * 24 * 3600

View = Callable[..., HttpResponse]


def admit(judge: Judge) -> HttpResponse:
    """The cookie's path keeps it apart from other judges' in the same browser, and from a staff session."""
    response = redirect(judge)
    response.set_signed_cookie(
        COOKIE,
        str(judge.link_id),
        salt=str(judge.pk),
        path=judge.get_absolute_url(),
        max_age=COOKIE_SECONDS,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


_JUDGE, _STUDY = fields_of(Judge), [name for name in fields_of(Study) if name not in ("name", "consent")]
_PRESENT = Prepared(f"""
    SELECT link.revoked_at IS NULL AND link.expires_at > %(now)s, project.archived_at IS NOT NULL,
        {", ".join([*(f"judge.{name}" for name in _JUDGE), *(f"study.{name}" for name in _STUDY)])}
    FROM judging_judge judge JOIN judging_study study ON study.id = judge.study_id
    JOIN accounts_link link ON link.id = judge.link_id JOIN accounts_user person ON person.id = judge.user_id
    JOIN accounts_project project ON project.id = study.project_id
    WHERE judge.id = %(judge)s AND judge.left_at IS NULL AND person.is_active
""")


def admitted(request: HttpRequest, judge_id: UUID) -> Judge | None:
    for link_is_live, is_archived, *values in _PRESENT.rows(judge=judge_id, now=timezone.now()):
        judge = stored(Judge, dict(zip(_JUDGE, values, strict=False)))
        study = dict(zip(_STUDY, values[len(_JUDGE) :], strict=True))
        judge.study = stored(Study, study | {"guidelines": json.loads(study["guidelines"])})
        held = request.get_signed_cookie(COOKIE, None, salt=str(judge_id), max_age=COOKIE_SECONDS)
        if (link_is_live and held == str(judge.link_id)) or request.user.pk == judge.user_id:
            if is_archived:
                raise Archived("This study has been put away, and takes no more answers. Those that you gave are kept.")
            return judge
    return None


def not_found(request: HttpRequest) -> HttpResponse:
    """The same for a colleague's address as for one that does not exist."""
    return render(request, "judging/desk/not_found.html", status=404)


def for_judge(view: View) -> View:
    @public
    @wraps(view)
    def checked(request: HttpRequest, judge_id: UUID, **arguments: Any) -> HttpResponse:
        judge = admitted(request, judge_id)
        return view(request, judge, **arguments) if judge else not_found(request)

    return checked


def can_work(judge: Judge) -> bool:
    return judge.study.status == Study.Status.OPEN and bool(judge.side) and not is_barred(judge)


def at_work(view: View) -> View:
    """For a judge who has consented and been briefed, while the study is open. Others are sent to what comes next."""

    @for_judge
    @wraps(view)
    def checked(request: HttpRequest, judge: Judge, **arguments: Any) -> HttpResponse:
        if judge.practised_at and can_work(judge):
            return view(request, judge, **arguments)
        if request.method != "POST":
            return redirect(judge)
        context = {"judge": judge, "typed": request.POST.get("text", "")}
        return render(request, "judging/desk/not_saved.html", context, status=409)

    return checked
