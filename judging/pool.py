"""A study's pool of judges: adding people, their links, and excluding their ratings."""

from django.db import transaction
from django.db.models import Max
from django.urls import reverse
from django.utils import timezone

from judging.acts import locked, log
from judging.models import Judge, Study
from simulacra_site.accounts.links import issue_link, revoke, token_of
from simulacra_site.accounts.models import Link, User
from simulacra_site.errors import UserError
from simulacra_site.llm.models import LanguageModel
from simulacra_site.text import clean_text

MOST_JUDGES = 500


@transaction.atomic
def add_judge(
    *,
    study: Study,
    by: User,
    name: str = "",
    email: str = "",
    user: User | None = None,
    side: str = "",
    is_recruited: bool = False,
) -> Judge:
    """Someone whose address is known here already is the same person, so what they have seen counts."""
    study = locked(study, Study.Status.DRAFT, Study.Status.OPEN)
    if study.is_rehearsal:
        raise UserError("Only models judge in a rehearsal. Draft another study from the run for people.")
    number, email = _next_number(study), email.strip().lower()
    user = user or _known_by(email, study)
    name = clean_text(name).strip()[:200] or (user.name if user else email or f"Participant {number}")
    if user and (already := study.judges.filter(user=user).first()):
        raise UserError(f"{name} is already in this study’s pool, as {already}. Add each person once.")
    user = user or User.objects.create_user(name=name)
    judge = Judge.objects.create(
        study=study,
        number=number,
        name=name,
        user=user,
        email=email or user.email or "",
        wanted_side=side,
        is_recruited=is_recruited,
        link=issue_link(Link.Purpose.JUDGING, user=user, project=study.project, label=name),
    )
    log(study, "judge added", by=by, detail=name)
    return judge


@transaction.atomic
def add_model_judge(*, study: Study, model: LanguageModel, side: str, by: User) -> Judge:
    """In a rehearsal it is seated like anyone. In a study with people it is a shadow: see `seats.seat_shadow`."""
    study = locked(study, Study.Status.DRAFT, Study.Status.OPEN)
    number = _next_number(study)
    judge = Judge.objects.create(
        study=study,
        number=number,
        name=f"Model judge {number} ({model})"[:200],
        model=model,
        is_shadow=not study.is_rehearsal,
        wanted_side=side,
    )
    log(study, "model judge added", by=by, detail=judge.name)
    return judge


def link_path(judge: Judge) -> str:
    assert judge.link is not None
    return reverse("desk:enter", args=[judge.pk, token_of(judge.link)])


@transaction.atomic
def renew_link(*, judge: Judge, by: User) -> None:
    """The old link stops working, in browsers that have used it too."""
    if judge.link is None or judge.left_at:
        raise UserError(f"{judge} has no link to renew. Add them as a new judge instead.")
    revoke(judge.link, by=by)
    judge.link = issue_link(Link.Purpose.JUDGING, user=judge.user, project=judge.study.project, label=judge.name)
    judge.save(update_fields=["link"])
    log(judge.study, "link renewed", by=by, detail=judge.name)


@transaction.atomic
def exclude_judge(*, judge: Judge, reason: str, by: User) -> None:
    """Their ratings are kept, and the report gives its results with and without them."""
    study = locked(judge.study, Study.Status.OPEN, Study.Status.CLOSED, Study.Status.UNBLINDED)
    if not (reason := clean_text(reason).strip()):
        raise UserError(f"Give a reason for excluding {judge}. It is printed in the report.")
    if Judge.objects.filter(pk=judge.pk, excluded_at=None).update(excluded_at=timezone.now(), excluded_reason=reason):
        log(study, "judge excluded", by=by, detail=f"{judge}: {reason}")
    judge.refresh_from_db()


@transaction.atomic
def include_judge(*, judge: Judge, by: User) -> None:
    """Undo an exclusion. Once the results by method are known, that is no longer a blind choice."""
    study = locked(judge.study, Study.Status.OPEN, Study.Status.CLOSED)
    if Judge.objects.filter(pk=judge.pk).exclude(excluded_at=None).update(excluded_at=None, excluded_reason=""):
        log(study, "exclusion undone", by=by, detail=judge.name)
    judge.refresh_from_db()


def require_room(study: Study, newcomers: int) -> None:
    if study.judges.count() + newcomers > MOST_JUDGES:
        raise UserError(f"A study can have {MOST_JUDGES} judges at most. Split the characters over two studies.")


def _next_number(study: Study) -> int:
    require_room(study, 1)
    return 1 + (study.judges.aggregate(last=Max("number"))["last"] or 0)


def _known_by(email: str, study: Study) -> User | None:
    if not email:
        return None
    earlier = Judge.objects.filter(study__project=study.project_id, email=email).select_related("user").first()
    return User.objects.filter(email__iexact=email).first() or (earlier.user if earlier else None)
