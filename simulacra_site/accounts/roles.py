"""Who holds which role in which project."""

from django.db import transaction
from django.db.models import QuerySet

from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import Membership, Project, Role, User

STAFF = frozenset({Role.RESEARCHER.value, Role.REVIEWER.value})


def roles_of(user: User, project: Project) -> frozenset[str]:
    """An administrator is a researcher and a reviewer in every project."""
    granted = frozenset(Membership.objects.filter(user=user, project=project).values_list("role", flat=True))
    return granted | STAFF if user.is_administrator else granted


def projects_of(user: User) -> QuerySet[Project]:
    return Project.objects.all() if user.is_administrator else Project.objects.filter(memberships__user=user).distinct()


def members(project: Project, role: Role) -> QuerySet[User]:
    return User.objects.filter(memberships__project=project, memberships__role=role, is_active=True).order_by("name")


def grant(*, user: User, project: Project, roles: list[str]) -> None:
    Membership.objects.bulk_create(
        [Membership(user=user, project=project, role=role) for role in roles], ignore_conflicts=True
    )


@transaction.atomic
def set_roles(*, user: User, project: Project, roles: list[str], by: User) -> None:
    Membership.objects.filter(user=user, project=project).exclude(role__in=roles).delete()
    grant(user=user, project=project, roles=roles)
    record_event("roles set", project=project, actor=by, target=user.pk, detail=f"{user}: {', '.join(roles) or 'none'}")
