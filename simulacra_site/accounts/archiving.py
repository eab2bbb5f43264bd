"""An archived project is read-only and spends nothing. Whatever would change it asks here first."""

from django.db import connection

from simulacra_site.accounts.models import Project
from simulacra_site.errors import UserError


class Archived(UserError):
    status = 409

    def __init__(self, message: str = "") -> None:
        super().__init__(
            message or "This project is archived, so nothing in it can be changed. An administrator can reopen it."
        )


def require_open(project: Project | int) -> None:
    """In a transaction, this also keeps the project from being archived until that commits."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT archived_at IS NULL FROM accounts_project WHERE id = %s FOR KEY SHARE",
            [getattr(project, "pk", project)],
        )
        if cursor.fetchone() != (True,):
            raise Archived
