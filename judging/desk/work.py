"""A judge at work: what comes next, one task, and the scores given so far."""

import time
from typing import Any
from uuid import UUID

from django.core import signing
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from judging import tasks
from judging.desk.access import at_work, can_work, for_judge, not_found
from judging.desk.screens import question_about, story_screen, task_screen
from judging.models import SCORING, WRITING, Judge, Side, Study, Task
from judging.readiness import ready_task_ids
from judging.workload import progress_of
from simulacra_site.accounts.mail import mail_is_set_up
from simulacra_site.errors import UserError
from simulacra_site.text import clean_text, whole_number

_STEPS = (("consented_at", "desk:consent"), ("briefed_at", "desk:guidelines"), ("practised_at", "desk:practice"))


@for_judge
def next_step(request: HttpRequest, judge: Judge) -> HttpResponse:
    """Sends the judge on, or says why there is nothing to do. The waiting page asks again and again."""
    working = can_work(judge)
    address = _next_address(judge) if working else None
    if address is None and (state := _state(judge, working)) in ("not open", "waiting", "stuck", "spare"):
        Judge.objects.filter(pk=judge.pk, waiting_since=None).update(waiting_since=timezone.now())
        # Work that came just before that line would otherwise never be announced.
        address = _next_address(judge) if working else None
    if request.headers.get("HX-Request"):
        unchanged = address is None and state == request.GET.get("state")
        return HttpResponse(status=204, headers={} if unchanged else {"HX-Redirect": judge.get_absolute_url()})
    if address:
        return redirect(address)
    context = {
        "judge": judge,
        "state": state,
        "will_be_mailed": bool(judge.email) and mail_is_set_up(),
        "progress": progress_of(judge) if working else None,
        "completion_code": judge.study.completion_code if _has_earned_code(judge, state) else "",
    }
    return render(request, "judging/desk/rest.html", context)


def _next_address(judge: Judge) -> str | None:
    for step, route in _STEPS:
        if getattr(judge, step) is None:
            return redirect(route, judge.pk).url
    ready = ready_task_ids(judge, limit=1)
    return Task(pk=ready[0], judge_id=judge.pk).get_absolute_url() if ready else None


def _state(judge: Judge, working: bool) -> str:
    status = judge.study.status
    if status == Study.Status.DRAFT:
        return "not open"
    progress = progress_of(judge)
    if progress.done and progress.done == progress.total:
        return "done"
    if status != Study.Status.OPEN:
        return "closed"
    if not judge.side or not progress.total:
        return "spare"
    if not working:
        return "barred"
    return "stuck" if _is_stuck(judge) else "waiting"


def _is_stuck(judge: Judge) -> bool:
    return judge.seats.filter(attempts_left=0, qualified_at=None).exists()


def _has_earned_code(judge: Judge, state: str) -> bool:
    """Someone who was only waiting for colleagues when the study closed has done all that they could."""
    if state != "closed":
        return state == "done"
    return bool(progress_of(judge).done) and not ready_task_ids(judge, limit=1) and not _is_stuck(judge)


def posted_score(request: HttpRequest) -> int | None:
    return whole_number(request.POST.get("score", ""))


@at_work
def task(request: HttpRequest, judge: Judge, task_id: UUID) -> HttpResponse:
    found = tasks.find_task(judge, task_id)
    if found is None:
        return not_found(request)
    if tasks.must_qualify(found):
        return redirect("desk:story", judge.pk, found.seat_id)
    if request.method != "POST":
        return _show(request, found, _so_far(found))

    text, note, action = (request.POST.get(name, "") for name in ("text", "note", "action"))
    typed = {"text": text, "note": note, "score": str(posted_score(request)), "shown": request.POST.get("shown", "")}
    known = request.POST.getlist("known")
    try:
        # First, so that a note which is too long is handed back. The board shows it, and not the rating's own text.
        if action == "flag" or note.strip():
            tasks.flag(task=found, note=note)
        if action == "flag":
            typed |= {"note": "", "notice": "Flagged. The researchers will see your note."}
            return _show(request, found, typed | _drafted(found, text, known))
        tasks.refuse_if_drafted_elsewhere(task=found, text=text, known=known)
        declined = action == "decline"
        tasks.submit(
            task=found,
            score=posted_score(request),
            text="\n\n".join(filter(None, (note, text))) if declined else text,
            declined=declined,
            seconds=_seconds_taken(request, found),
        )
    except UserError as error:
        return _show(request, found, {**typed, **_drafted(found, text, known), "error": str(error)}, status=400)
    return _go_on(request, judge)


def _drafted(task: Task, text: str, known: list[str]) -> dict[str, Any]:
    """Saves the text as a draft, and gives what the page should then show."""
    stored = tasks.save_draft(task=task, text=text, known=known)
    if stored is None:
        return {"text": task.text, "unsent": text} if task.kind in WRITING else {}
    if len(text) > tasks.LONGEST_DRAFT:
        return {"known": stored}
    return {"known": stored, "text": stored, "is_joined": stored != clean_text(text)}


def _go_on(request: HttpRequest, judge: Judge) -> HttpResponse:
    """The page's script takes the next task in the same reply, which saves a round trip."""
    following = tasks.next_task(judge)
    if following is None or tasks.must_qualify(following) or request.headers.get("Prefer") != "return=representation":
        return redirect(following or judge)
    address = following.get_absolute_url()
    response = _show(request, following, {**_so_far(following), "address": address})
    response["Content-Location"] = address
    return response


def _show(request: HttpRequest, task: Task, typed: dict[str, Any], status: int = 200) -> HttpResponse:
    judge = task.judge
    context = {
        "judge": judge,
        "address": request.path,
        "screen": task_screen(judge.study, task.kind, task.packet.content, shuffled_by=task.pk),
        "progress": progress_of(judge),
        "is_done": task.done_at is not None,
        "is_fixed": task.done_at is not None and task.kind not in SCORING,
        "was_declined": task.declined,
        **typed,
        "shown": typed.get("shown") or _clock(task).sign(f"{time.time():.2f}"),
    }
    if judge.side == Side.READER:
        # By name, so that nobody misses the move from one character to the next.
        context["screen"]["question"] = question_about(task.kind, task.case_name)
        context["story_id"] = story_id = str(task.seat_id)
        # The page's script keeps the story that it has, with its place and its search.
        if request.headers.get("X-Story") != story_id:
            context["story"] = story_screen(task.packet.case_id)
    response = render(request, "judging/desk/task.html", context, status=status)
    # Going back must never show a stored copy that lacks the story or has an old score.
    response["Cache-Control"] = "no-store"
    return response


def _so_far(task: Task) -> dict[str, str]:
    return {"text": task.text if task.done_at else task.draft_text, "known": task.draft_text, "score": str(task.score)}


def _clock(task: Task) -> signing.Signer:
    return signing.Signer(salt=f"simulacra.shown.{task.pk}")


def _seconds_taken(request: HttpRequest, task: Task) -> float | None:
    try:
        since = float(_clock(task).unsign(request.POST.get("shown", "")))
    except signing.BadSignature:
        return None
    if task.kind in WRITING and task.drafted_at:
        since = min(since, task.drafted_at.timestamp())
    return max(0, time.time() - since)


@at_work
@require_POST
def draft(request: HttpRequest, judge: Judge, task_id: UUID) -> HttpResponse:
    found = tasks.find_task(judge, task_id)
    if found is None:
        return not_found(request)
    text = clean_text(request.POST.get("text", ""))
    if len(text) > tasks.LONGEST_DRAFT:
        return HttpResponse(status=413)
    stored = tasks.save_draft(task=found, text=text, known=request.POST.getlist("known"))
    if stored is None:
        return HttpResponse(status=410)
    return HttpResponse(status=204) if stored == text else JsonResponse({"text": stored})


@at_work
def previous(request: HttpRequest, judge: Judge) -> HttpResponse:
    last = judge.tasks.filter(kind__in=SCORING, set_aside=False).exclude(done_at=None).order_by("-done_at").first()
    return redirect(last) if last else redirect("desk:history", judge.pk)


@at_work
def history(request: HttpRequest, judge: Judge) -> HttpResponse:
    done = judge.tasks.filter(set_aside=False).exclude(done_at=None).select_related("packet").order_by("-done_at")
    page = Paginator(done, 50).get_page(request.GET.get("page"))
    rows = [
        {
            "address": each.get_absolute_url(),
            "title": each.get_kind_display(),
            "about": next(filter(None, map(each.packet.content.get, ("statement", "answer", "scenario"))), each.text),
            "given": f"{each.score}: {judge.study.options(each.kind)[each.score - 1]}" if each.score else "",
            "declined": each.declined,
            "can_change": each.kind in SCORING,
        }
        for each in page
    ]
    return render(request, "judging/desk/history.html", {"judge": judge, "page": page, "rows": rows})
