"""The first project and administrator, made at first start."""

from django.db import transaction
from django.urls import reverse

from simulacra_site.accounts.links import issue_link, token_of
from simulacra_site.accounts.models import Link, Project, User
from simulacra_site.errors import UserError
from simulacra_site.locks import advisory


@transaction.atomic
def ensure_first_project() -> Project:
    advisory("pg_advisory_xact_lock", "the first project")
    if not User.objects.filter(is_administrator=True).exists():
        User.objects.create_user(name="Administrator", is_administrator=True)
    return Project.objects.first() or Project.objects.create(name="My lab")


def first_administrator() -> User:
    return User.objects.filter(is_administrator=True, is_active=True).earliest("created_at")


def find_project(name: str | None) -> Project:
    """The project with this name or number; without either, the first that is not archived."""
    projects = sorted(Project.objects.all(), key=lambda project: project.is_archived)
    for project in projects:
        if name is None or name.casefold() in (project.name.casefold(), str(project.pk)):
            return project
    raise UserError(f"There is no project called {name!r}. The projects are: {', '.join(map(str, projects))}.")


def administrator_sign_in_path() -> str:
    link = issue_link(Link.Purpose.SIGN_IN, user=first_administrator())
    return reverse("accounts:enter", args=[token_of(link)])
