"""Recording what people have seen and done."""

from collections.abc import Iterable
from uuid import UUID

from simulacra_site.accounts.models import Event, Project, Sighting, User

# Of more than this, it is quicker to look up which are there already than to insert them all.
FEW = 50


def record_sightings(*, user: User, project: Project, kind: Sighting.Kind, targets: Iterable[UUID]) -> None:
    """Call this before showing a character or a run. Only the first sighting is kept."""
    about, new = {"user": user, "project": project, "kind": kind}, set(targets)
    if len(new) > FEW:
        new -= set(Sighting.objects.filter(**about, target__in=new).values_list("target", flat=True))
    Sighting.objects.bulk_create([Sighting(**about, target=target) for target in sorted(new)], ignore_conflicts=True)


def record_event(
    action: str, *, project: Project | None, actor: User | None, target: UUID | None = None, detail: str = ""
) -> Event:
    return Event.objects.create(project=project, actor=actor, action=action, target=target, detail=detail)
