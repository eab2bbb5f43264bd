"""Pausing and withdrawing.

Withdrawal has two steps. The first is a moment's work and closes the door; the second erases. A job and every start
of the site both finish a second step that was cut short.
"""

import asyncio
import logging
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from asgiref.sync import sync_to_async
from django.db import IntegrityError, OperationalError, transaction
from django.utils import timezone

from characters.interviews.models import Participant
from characters.interviews.participants import hold
from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import Event, User
from simulacra_site.errors import UserError
from simulacra_site.jobs.control import start_job
from simulacra_site.jobs.models import Item
from simulacra_site.jobs.tasks import Task
from simulacra_site.privacy import compaction
from simulacra_site.privacy.bank.retiring import leave_bank_above
from simulacra_site.privacy.erasure import erase
from simulacra_site.privacy.models import Withdrawal
from simulacra_site.privacy.register import Withdrawals, register, register_path, registered
from simulacra_site.records import erasing

# Every other field of a participant goes back to its default.
KEPT_FIELDS = ("id", "created_at", "project", "number", "state", "withdrawn_at", "link_serial")
TRIES = 3
PAUSED = "participant paused"

logger = logging.getLogger(__name__)


@transaction.atomic
def set_paused(*, participant: Participant, paused: bool, by: User | None) -> None:
    """`by` is None when it is the participant's own act."""
    current = hold(participant)
    if by and current.state == Participant.State.PAUSED and paused_themselves(current):
        raise UserError(f"{current} paused on their own page, so only they can resume.")
    state = Participant.State.PAUSED if paused else Participant.State.ACTIVE
    if current.state != state:
        Participant.objects.filter(pk=current.pk).update(state=state)
        record_event(PAUSED if paused else "participant resumed", project=current.project, actor=by, target=current.pk)


def paused_themselves(participant: Participant) -> bool:
    last = Event.objects.filter(target=participant.pk, action=PAUSED).last()
    return last is not None and last.actor_id is None


def withdraw(*, participant: Participant, by: User | None = None) -> Withdrawal:
    """Asking twice does no harm. Call it outside a transaction, so that its steps commit one by one."""
    return _withdraw(participant, by, at=timezone.now())


def _withdraw(participant: Participant, by: User | None, *, at: datetime) -> Withdrawal:
    _register({participant.pk: at})
    withdrawal = _close_the_door(participant, by, at)
    finish_erasing(withdrawal)
    withdrawal.refresh_from_db()
    return withdrawal


def settle_exports(*, participant: Participant, by: User) -> None:
    """A researcher has dealt with the files that still hold someone who withdrew."""
    if Withdrawal.objects.filter(participant=participant).update(exports_settled_at=timezone.now()):
        record_event("exports dealt with", project=participant.project, actor=by, target=participant.pk)


def reapply_withdrawals() -> list[Participant]:
    """After a restore, withdraws again everyone in the register. Returns those who had come back."""
    known = registered()
    returned = list(Participant.objects.filter(pk__in=list(known), withdrawal__erased_at=None))
    for participant in returned:
        _withdraw(participant, None, at=known[participant.pk] or timezone.now())
    for withdrawal in Withdrawal.objects.filter(erased_at=None):
        finish_erasing(withdrawal)
    _register(withdrawn_here())
    return returned


def withdrawn_here() -> Withdrawals:
    return dict(Participant.objects.filter(state=Participant.State.WITHDRAWN).values_list("pk", "withdrawn_at"))


def _register(people: Withdrawals) -> None:
    try:
        register(people)
    except OSError as error:
        # No reason to keep their material. The next start writes it down.
        logger.error("A withdrawal could not be written to %s: %s", register_path(), error.strerror)


def _close_the_door(participant: Participant, by: User | None, at: datetime) -> Withdrawal:
    with erasing():
        # The strongest lock, which waits for every write that names them.
        current = Participant.objects.select_for_update().get(pk=participant.pk)
        details = {"recorded_by": by, "created_at": at}
        withdrawal, is_new = Withdrawal.objects.get_or_create(participant=current, defaults=details)
        if is_new:
            blanks = {f.name: f.get_default() for f in Participant._meta.concrete_fields if f.name not in KEPT_FIELDS}
            Participant.objects.filter(pk=current.pk).update(
                state=Participant.State.WITHDRAWN, withdrawn_at=withdrawal.created_at, **blanks
            )
            leave_bank_above(current, 0)
            record_event("participant withdrew", project=current.project, actor=by, target=current.pk)
            title = f"Clearing up after {current}"
            start_job(ClearUp, project=current.project, title=title, keys=[withdrawal.pk], started_by=by)
    return withdrawal


def finish_erasing(withdrawal: Withdrawal) -> None:
    for tries_left in reversed(range(TRIES)):
        try:
            with transaction.atomic():
                waiting = Withdrawal.objects.filter(pk=withdrawal.pk, erased_at=None)
                if waiting.select_for_update().first():
                    runs = erase(Participant.objects.get(pk=withdrawal.participant_id))
                    waiting.update(runs=runs, erased_at=timezone.now())
            return
        except (IntegrityError, OperationalError):
            # A row was hung from one of theirs meanwhile, or there was a deadlock.
            if not tries_left:
                raise


class ClearUp(Task):
    runs_when_archived = True

    async def perform(self, item: Item, loaded: Any) -> None:
        await sync_to_async(finish_erasing)(await Withdrawal.objects.aget(pk=item.key))
        if await sync_to_async(compaction.stored_bytes)() > compaction.LARGEST_UNASKED:
            return
        for tries_left in reversed(range(TRIES)):
            try:
                await sync_to_async(compaction.compact)()
                return
            except compaction.InUse:
                # Left undone, it shows on the Consent page.
                await asyncio.sleep(0.2 * tries_left)

    def store(self, results: Sequence[tuple[Item, Any]]) -> None:
        """Both steps note their own end, and can safely run twice."""
