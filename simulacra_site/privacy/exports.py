"""Recording each file that leaves with people in it, so that a withdrawal can say which files to deal with."""

from collections.abc import Iterable
from uuid import UUID

from django.db import transaction

from experiments.models import Item, Run
from simulacra_site.accounts.models import Project, User
from simulacra_site.privacy.models import Export
from simulacra_site.privacy.runs import people_compared_with


@transaction.atomic
def record_export(
    *, project: Project, by: User, what: str, subjects: Iterable[UUID], is_exact: bool = True
) -> Export | None:
    """Only if `subjects` hold a participant."""
    people = list(project.participants.filter(pk__in=subjects, withdrawal__erased_at=None).only("project"))
    if not people:
        return None
    export = Export.objects.create(project=project, taken_by=by, what=what[:300], is_exact=is_exact)
    export.people.add(*people)
    return export


def subjects_of(*runs: Run) -> set[UUID]:
    """Those who were asked, and those whose own answers a report sets beside them."""
    asked = Item.objects.filter(run__in=runs).values_list("subject", flat=True).distinct()
    return set(asked).union(*map(people_compared_with, runs))
