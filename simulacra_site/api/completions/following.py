"""Following a reply while a worker writes it, and saying why if it never ends."""

from collections.abc import Iterator
from decimal import Decimal

from django.db import transaction
from django.http import HttpRequest

from simulacra_site.api import waiting
from simulacra_site.api.models import Token
from simulacra_site.api.spending import TURN_SHARE, OverLimit, allot_to_turn, balance_of
from simulacra_site.errors import UserError
from simulacra_site.jobs import control
from simulacra_site.jobs.models import Job
from simulacra_site.llm.budget import is_out_of_budget
from simulacra_site.pages.templatetags.pages import dollars
from simulation.models import Utterance

LONGEST_WAIT = 240
SEND_AGAIN = "Send the same request again to go on with it; nothing is paid for twice."


class NoReply(UserError):
    status = 424


class TimedOut(UserError):
    status = 504


def follow(request: HttpRequest, token: Token, utterance: Utterance) -> Iterator[Utterance]:
    """The reply as it grows. The last one has an outcome."""
    conversation, has_had_all = utterance.turn.conversation, False
    # Only an earlier try can have left it stopped by now, and the cause may have been mended since.
    is_retry = True
    for _ in waiting.looks(request, LONGEST_WAIT):
        if (now := Utterance.objects.select_related("job", "turn").filter(pk=utterance.pk).first()) is None:
            raise NoReply("A participant in this has just withdrawn, so the conversation is erased.")
        job = now.job
        if now.outcome:
            yield now
            return
        if job.is_active:
            yield now
        elif job.can_resume and (is_retry or (is_out_of_budget(job) and not has_had_all)):
            has_had_all = is_out_of_budget(job)
            with transaction.atomic():
                allot_to_turn(token, job, conversation, share=Decimal(1) if has_had_all else TURN_SHARE)
                control.resume(job)
        else:
            raise _why_not(token, job)
        is_retry = False
    raise TimedOut(f"The reply has not come within {LONGEST_WAIT} seconds. {SEND_AGAIN}")


def _why_not(token: Token, job: Job) -> UserError:
    if token.limit is None or not is_out_of_budget(job):
        return NoReply(f"{job.message} {SEND_AGAIN}" if job.message else "The reply was stopped by someone in the lab.")
    balance = balance_of(token, apart_from=job)
    if balance.reserved:
        return waiting.Busy(f"The rest of this token’s limit is held for its other replies and runs. {SEND_AGAIN}")
    return OverLimit(
        f"This token has spent {dollars(balance.spent)} of its limit of {dollars(token.limit)}, and the next call "
        "could cost more than is left. Make a token with a higher limit."
    )
