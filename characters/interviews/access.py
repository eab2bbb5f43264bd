"""A participant's private link, which opens all their pages. They have no account."""

from uuid import UUID

from django.core import signing
from django.db import transaction
from django.http import Http404
from django.urls import reverse
from django.utils import timezone

from characters.interviews.models import Participant
from characters.interviews.participants import hold
from simulacra_site.accounts.archiving import Archived
from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import User
from simulacra_site.errors import UserError

MONTHS_GOOD = 12


class ExpiredLink(UserError):
    def __init__(self, token: str) -> None:
        super().__init__("This link has expired. Ask the researchers for a new one. You can still use it to withdraw.")
        self.way_on = "Withdraw from the study", reverse("privacy:withdraw", args=[token])


def token_of(participant: Participant) -> str:
    """Holds the month in which it is handed out, so that whatever is copied or mailed today is good for a year."""
    return _signer(participant).sign(f"{participant.pk.hex}.{_this_month()}")


def participant_with(token: str, *, to_withdraw: bool = False) -> Participant:
    """The right to withdraw does not expire, and nor does the page that confirms a withdrawal."""
    try:
        participant = Participant.objects.select_related("project").get(pk=UUID(token.partition(".")[0]))
        month = int(_signer(participant).unsign(token).partition(".")[2])
    except (ValueError, signing.BadSignature, Participant.DoesNotExist):
        raise Http404 from None
    if _this_month() - month > MONTHS_GOOD and not (to_withdraw or participant.state == Participant.State.WITHDRAWN):
        raise ExpiredLink(token)
    return participant


def taking_part(token: str) -> Participant:
    """For the pages of an interview or a survey, which close when their project is archived."""
    participant = participant_with(token)
    if participant.project.is_archived:
        ended = Archived("This study has ended, and takes no more answers. You can still see your data, or withdraw.")
        ended.way_on = "Go to your page", reverse("privacy:page", args=[token])
        raise ended
    return participant


@transaction.atomic
def replace_link(participant: Participant, *, by: User | None = None) -> str:
    """For a link that has leaked: the old one stops opening any page. `by` is None if they did it themselves."""
    participant.link_serial = hold(participant).link_serial + 1
    participant.save(update_fields=["link_serial"])
    record_event("participant's link replaced", project=participant.project, actor=by, target=participant.pk)
    return token_of(participant)


def _signer(participant: Participant) -> signing.Signer:
    return signing.Signer(sep=".", salt=f"simulacra.link.participant.{participant.link_serial}")


def _this_month() -> int:
    today = timezone.now()
    return today.year * 12 + today.month
