"""The review page of one stage, its buttons, and what it saves and reports while it is open."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from characters.questions import floors, needs_story
from characters.workshop import shapes
from characters.workshop.attention import note_attention, open_now
from characters.workshop.consequences import after_approval
from characters.workshop.decisions import approve_with_marks, leave_out_unusable, send_back_with_marks
from characters.workshop.marks import SOURCES, WHOLE, Entry, changed_elsewhere, keep_marks, marks_of, save_marks
from characters.workshop.models import Mark, Revision, Stage
from characters.workshop.reviews import OwnEdit, approvers_of, take_over
from characters.workshop.shapes import DRAWN, PROSE, Kind
from characters.workshop.sheet import Sheet, baseline_for, last_sent_back, lay_out, point_out_unread
from characters.workshop.stages import StaleRevision, policy_of, standing_instructions
from characters.workshop.views.finding import as_id, kind_named, seen_draft, stages_of
from characters.workshop.writing.critique import progress_of_checks, start_model_checks
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.models import Role
from simulacra_site.errors import UserError
from simulacra_site.text import whole_number

FIELD_NAMES = {SOURCES, *(field.name for fields in shapes.FIELDS.values() for field in fields)}


# Going back must never show a stored copy that lacks the marks made since.
@allow(Role.RESEARCHER, Role.REVIEWER)
@never_cache
def stage(request: ProjectRequest, character_id: UUID, slug: str) -> HttpResponse:
    draft = seen_draft(request, character_id)
    stages = stages_of(draft)
    stage = stages[kind_named(slug)]
    is_reviewer = Role.REVIEWER in request.roles and not (draft.is_set_aside or request.is_read_only)
    if request.method == "POST":
        if Role.REVIEWER not in request.roles:
            raise Http404
        return _decide(request, stage)
    context: dict[str, Any] = {"draft": draft, "stages": stages, "stage": stage, "is_reviewer": is_reviewer}
    revision = stage.current_revision
    if revision is None or stage.status == Stage.Status.WRITING:
        context["next"] = next(each for each in stages if each.status != Stage.Status.APPROVED)
        return render(request, "workshop/writing.html", context)

    revision.stage = stage
    in_review = stage.status == Stage.Status.REVIEW
    marks = marks_of(stage, request.user) if is_reviewer else {}
    reopened = stage.status == Stage.Status.APPROVED and ("edit" in request.GET or _has_work(stage, request))
    can_mark = is_reviewer and (in_review or reopened)
    baseline = baseline_for(stage, request.user) if in_review else None
    everything = "all" in request.GET or baseline is None or stage.part in DRAWN
    sheet = lay_out(revision, baseline, marks if can_mark else {}, everything=everything)
    if in_review:
        read = stage.revisions.filter(pk=as_id(request.GET["read"])).first() if "read" in request.GET else None
        if read := read or last_sent_back(stage, request.user, baseline):
            point_out_unread(sheet, read)
    if can_mark:
        note_attention(stage=stage, user=request.user)
    context |= {
        "sheet": sheet,
        "revision": revision,
        "profile": None if stage.kind == Kind.ATTRIBUTES else sheet.material.profile,
        "in_review": in_review,
        "can_mark": can_mark,
        "is_drawn": stage.part in DRAWN,
        "is_prose": stage.part in PROSE,
        "noun": shapes.NOUNS.get(stage.part, "line").lower(),
        "words": sum(len(each.text.split()) for each in revision.passages),
        "note": marks.get(WHOLE),
        "colleagues": open_now().filter(stage=stage).exclude(user=request.user),
        "approvers": approvers_of(stage),
        "policy": policy_of(request.project.pk),
        "instructions": [] if stage.part in DRAWN else standing_instructions(stage),
        "consequence": after_approval(stages, stage, sheet.material) if in_review else "",
        "checks": None if stage.part in DRAWN else progress_of_checks(revision, sheet.material.profile),
        "written": _unapproved_writing(stage),
        **(_ease(sheet) if stage.kind == Kind.QUESTIONS else {}),
    }
    return render(request, "workshop/stage.html", context)


def _unapproved_writing(stage: Stage) -> Revision | None:
    """The model's latest work, unless that has been approved."""
    written = stage.revisions.filter(number__gt=stage.approved_number, job__isnull=False)
    return written.select_related("model__endpoint").defer("data").last()


def _ease(sheet: Sheet) -> dict[str, Any]:
    story, profile = sheet.material[Kind.STORY], sheet.material.profile
    usable = (each for each in sheet.revision.passages if not shapes.fault_in(Kind.QUESTIONS, each))
    questions = [shapes.read_question(each, story) for each in usable]
    return {
        "question_count": len(questions),
        "story_questions": sum(needs_story(question, profile) for question in questions),
        "floors": floors(questions, profile),
    }


def _decide(request: ProjectRequest, stage: Stage) -> HttpResponse:
    action, reviewer = request.POST.get("action"), request.user
    try:
        if action == "take-over":
            take_over(stage=stage, by=reviewer)
            return redirect(stage)
        seen, unseen, typed_twice = _keep(request, stage, may_join=True)
        if unseen or typed_twice:
            twice = " Where you typed in both, the box holds both texts." * bool(typed_twice)
            raise UserError(
                f"You have worked on this stage in another tab. That work is shown below: decide again.{twice}"
            )
        if action in ("approve", "approve-and-end"):
            approve_with_marks(seen=seen, reviewer=reviewer, end_story=action == "approve-and-end")
            return _onward(request, stage)
        if action in ("send-back", "retry-unusable"):
            send_back_with_marks(seen=seen, reviewer=reviewer, unusable_too=action == "retry-unusable")
        elif action == "drop-unusable":
            leave_out_unusable(seen=seen, reviewer=reviewer)
        elif action == "check":
            start_model_checks(stage.current_revision or seen, by=reviewer)
        else:
            save_marks(stage=stage, user=reviewer)
            messages.success(request, "Saved.")
    except OwnEdit as refusal:
        messages.info(request, str(refusal))
    except StaleRevision as error:
        messages.error(request, f"{error} What you typed is kept." if _has_work(stage, request) else str(error))
        if "seen" in request.POST:
            return redirect(f"{stage.get_absolute_url()}?read={as_id(request.POST['seen'])}")
    except UserError as error:
        messages.error(request, str(error))
    return redirect(stage)


def _has_work(stage: Stage, request: ProjectRequest) -> bool:
    return any(mark.holds_work for mark in marks_of(stage, request.user).values())


def _onward(request: ProjectRequest, stage: Stage) -> HttpResponse:
    following = stage.draft.stages.exclude(status=Stage.Status.APPROVED).first()
    if following is None:
        return redirect(stage.draft)
    if following == stage and following.status == Stage.Status.REVIEW:
        messages.success(request, "Your approval is recorded. This stage needs another reviewer’s too.")
    else:
        messages.success(request, f"{stage.part.label} approved{' so far' if following == stage else ''}.")
    return redirect(following)


def _keep(request: ProjectRequest, stage: Stage, *, may_join: bool) -> tuple[Revision, set[str], set[str]]:
    """Store what the page holds. Returns the revision that it showed, the marks that it lacked, and `keep_marks`."""
    posted = request.POST
    seen = get_object_or_404(stage.revisions, pk=as_id(posted.get("seen")))
    baseline = None
    if posted.get("baseline"):
        comparable = [stage.kind, Kind.BIOGRAPHY] if stage.kind == Kind.STORY else [stage.kind]
        revisions = Revision.objects.filter(stage__draft=stage.draft_id, stage__kind__in=comparable)
        baseline = get_object_or_404(revisions, pk=as_id(posted["baseline"]))

    def entry(key: str) -> Entry:
        decision = posted.get(f"{key}-decision", "")
        return Entry(
            decision=decision if decision in Mark.Decision.values else "",
            typed={name: posted.get(f"{key}-{name}", "") for name in FIELD_NAMES if f"{key}-{name}" in posted},
            instruction=posted.get(f"{key}-instruction", ""),
            comment=posted.get(f"{key}-comment", ""),
            known=posted.get(f"{key}-known"),
        )

    keys = posted.getlist("passage")
    shown = {each.id: "" for each in seen.passages if each.id not in keys}
    shown |= {key: posted.get(f"{key}-untouched", "") for key in keys if f"{key}-untouched" in posted}
    newer = changed_elsewhere(stage, request.user, shown)
    entries = {key: entry(key) for key in keys if key not in newer}
    return seen, newer, keep_marks(seen=seen, baseline=baseline, user=request.user, entries=entries, may_join=may_join)


def _stage(request: ProjectRequest, character_id: UUID, slug: str) -> Stage:
    stages = Stage.objects.filter(draft=character_id, draft__character__project=request.project)
    return get_object_or_404(stages, kind=kind_named(slug))


@allow(Role.REVIEWER)
@require_POST
def keep(request: ProjectRequest, character_id: UUID, slug: str) -> HttpResponse:
    stage = _stage(request, character_id, slug)
    # In one transaction, so that the digests are of this page's marks and not another tab's.
    with transaction.atomic():
        *_, typed_twice = _keep(request, stage, may_join=False)
        digests = {key: mark.digest for key, mark in marks_of(stage, request.user).items()}
    kept = set(request.POST.getlist("passage")) - typed_twice
    return JsonResponse({"kept": {key: digests.get(key, "") for key in kept}})


@allow(Role.REVIEWER)
@require_POST
def attend(request: ProjectRequest, character_id: UUID, slug: str) -> HttpResponse:
    stage = _stage(request, character_id, slug)
    seconds = (whole_number(request.POST.get("active", "")) or 0) / 1000
    note_attention(stage=stage, user=request.user, active_seconds=seconds, is_open="leaving" not in request.POST)
    colleagues = open_now().filter(stage=stage).exclude(user=request.user)
    return JsonResponse(
        {
            "outdated": request.POST.get("state") != f"{stage.current_revision_id} {stage.status}",
            "colleagues": [str(each.user) for each in colleagues],
        }
    )
