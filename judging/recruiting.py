"""One link for a recruiting site such as Prolific: each participant id claims a place in the pool."""

import re

from django.db import transaction
from django.urls import reverse

from judging.acts import locked, log
from judging.models import Judge, Study
from judging.pool import add_judge
from simulacra_site.accounts.links import issue_link, revoke, token_of
from simulacra_site.accounts.models import Link, User
from simulacra_site.errors import UserError

_PARTICIPANT_ID = re.compile(r"[\w.@+-]{1,100}", re.ASCII)


@transaction.atomic
def set_up_recruiting(*, study: Study, places: int, completion_code: str, by: User) -> None:
    """Places are seated like anyone else, before it is known who will take them."""
    for _ in range(places):
        add_judge(study=study, by=by, is_recruited=True)
    Study.objects.filter(pk=study.pk).update(completion_code=completion_code)
    study.refresh_from_db()
    if places and study.recruiting_link is None:
        renew_recruiting_link(study=study, by=by)


@transaction.atomic
def renew_recruiting_link(*, study: Study, by: User) -> None:
    if study.recruiting_link:
        revoke(study.recruiting_link, by=by)
    label = f"Recruiting for study {study.number}"
    study.recruiting_link = issue_link(Link.Purpose.JUDGING, project=study.project, label=label)
    study.save(update_fields=["recruiting_link"])


def recruiting_path(study: Study) -> str:
    assert study.recruiting_link is not None
    return reverse("desk:join", args=[token_of(study.recruiting_link)])


@transaction.atomic
def claim_place(*, study: Study, participant_id: str) -> Judge:
    """The same id always leads to the same place."""
    participant_id = participant_id.strip()
    if not _PARTICIPANT_ID.fullmatch(participant_id):
        raise UserError("That is not a participant id. Copy yours from the site that sent you here.")
    known = study.judges.filter(participant_id=participant_id).select_related("link")
    if (study.status != Study.Status.OPEN or study.project.is_archived) and not known.exists():
        raise UserError("This study is not taking participants now. Please return it on the site that sent you.")
    if not known.exists():
        locked(study, Study.Status.OPEN)
    # Asked again under the lock, since the same participant may have clicked twice.
    if judge := known.first():
        if judge.left_at:
            raise UserError("Your part in this study has ended. Please contact the researcher with any question.")
        return judge
    free = study.judges.filter(is_recruited=True, participant_id="", left_at=None, seats__isnull=False)
    if (judge := free.first()) is None:
        raise UserError("Every place in this study is taken. Please return it on the site that sent you.")
    judge.participant_id = participant_id
    earlier = Judge.objects.filter(study__project=study.project_id, participant_id=participant_id).first()
    if earlier:
        # The same person as in an earlier study, so the stories that they read there count as conflicts here.
        judge.user_id = earlier.user_id
    judge.save(update_fields=["participant_id", "user"])
    log(study, "place claimed", by=None, detail=judge.name)
    return judge
