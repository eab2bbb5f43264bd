"""What a program reads of people ends up in its files, so a withdrawal has to be able to name it."""

from collections.abc import Iterable
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from simulacra_site.api.models import Token
from simulacra_site.privacy.exports import record_export
from simulacra_site.privacy.models import Export

RECORDED_EVERY = timedelta(days=1)


def note_taken(token: Token, what: str, subjects: Iterable[UUID]) -> None:
    """An export for those of `subjects` who are participants, unless the same was recorded in the last day."""
    what = f"{what}, read with the API token ending in {token.ending}"
    lately = Export.objects.filter(taken_by=token.user, what=what, created_at__gt=timezone.now() - RECORDED_EVERY)
    people = token.project.participants.filter(pk__in=set(subjects)).exclude(exports__in=lately)
    if unrecorded := list(people.values_list("pk", flat=True)):
        record_export(project=token.project, by=token.user, what=what, subjects=unrecorded)
