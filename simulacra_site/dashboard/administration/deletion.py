"""Deleting a project. Its tables are worked out from the models, so that a new one cannot be forgotten."""

from contextlib import suppress
from functools import cache
from typing import Any

from django.apps import apps
from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet, Sum

from characters.interviews.models import Mark
from characters.interviews.sittings.models import ConsentForm
from characters.interviews.sittings.voice import scripted_speech_only_of
from experiments.waves.models import Survey
from judging.models import Judge, Study
from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import Project, User
from simulacra_site.errors import UserError
from simulacra_site.jobs.models import live_leases
from simulacra_site.llm.models import Tally
from simulacra_site.pages.templatetags.pages import dollars
from simulacra_site.privacy import compaction
from simulacra_site.privacy.paths import Table, links_of
from simulacra_site.records import erasing
from simulacra_site.text import counted
from simulation.models import Route


def contents(project: Project) -> list[str]:
    spent = Tally.objects.filter(job__project=project).aggregate(calls=Sum("calls", default=0), cost=Sum("cost"))
    return [
        counted(project.characters.count(), "character"),
        counted(project.participants.count(), "participant"),
        counted(project.runs.count(), "run"),
        counted(Study.objects.filter(project=project).count(), "study", "studies"),
        counted(spent["calls"], "model call") + (f" ({dollars(spent['cost'])})" if spent["cost"] else ""),
    ]


def delete_project(*, project: Project, typed_name: str, by: User) -> None:
    """All or nothing. One line of the audit log is all that stays."""
    with erasing():
        current = Project.objects.select_for_update().filter(pk=project.pk).first()
        if current is None or not current.is_archived:
            raise UserError("Archive the project first, which stops its work. Nothing was deleted.")
        if typed_name.split() != project.name.split():
            raise UserError("That is not the project's name. Nothing was deleted.")
        if live_leases().filter(job__project=project).exists():
            raise UserError("A worker is still finishing the project's last calls. Try again in a minute.")
        detail, had_people = f"{project.name}: {', '.join(contents(project))}", project.participants.exists()
        uploads = [each.upload_path for each in project.imports.defer("result")]
        judges = list(Judge.objects.filter(study__project=project).values_list("user", flat=True))
        for rows in _rows_of(project):
            _delete(rows)
        _delete(_without_account(judges))
        record_event("project deleted", project=None, actor=by, detail=detail)
    for path in uploads:
        path.unlink(missing_ok=True)
    if had_people and compaction.stored_bytes() <= compaction.LARGEST_UNASKED:
        with suppress(compaction.InUse):
            compaction.compact()


@cache
def paths_to_project() -> dict[Table, str]:
    """A lookup for each table, parents first. A key that may be null is followed only where there is no other."""
    tables = apps.get_models(include_auto_created=True)
    found: dict[Table, str] = {Project: "pk"}
    for nullable in (False, True):
        while reached := {
            table: f"{link.name}__{found[link.related_model]}"
            for table in tables
            for link in links_of(table)
            if table not in found and link.related_model in found and (nullable or not link.null)
        }:
            found |= reached
    return found


def _rows_of(project: Project) -> list[QuerySet[Any]]:
    """In an order in which each is still to be found. The first four have no foreign key that leads to a project."""
    return [
        Mark.objects.filter(participant_id__in=project.participants.values("pk")),
        Route.objects.filter(job_id__in=project.jobs.values("pk")),
        ConsentForm.objects.filter(pk__in=Survey.objects.filter(project=project).values("form")),
        scripted_speech_only_of(project),
        *(table._base_manager.filter(**{path: project.pk}) for table, path in reversed(paths_to_project().items())),
    ]


def _without_account(users: list[Any]) -> QuerySet[User]:
    """Judges who only ever came by a link, and of whom nothing is left in another project."""
    found = User.objects.filter(pk__in=users, email=None, university_id=None, is_administrator=False)
    for table in apps.get_models():
        for link in links_of(table):
            if link.related_model is User:
                found = found.filter(~Exists(table._base_manager.filter(**{link.name: OuterRef("pk")})))
    return found


def _delete(rows: QuerySet[Any]) -> None:
    """Django's own delete would load every row, and stop at the first protected key. These are checked at commit."""
    meta = rows.model._meta
    with suppress(EmptyResultSet), connection.cursor() as cursor:
        keys, parameters = rows.order_by().values("pk").query.sql_with_params()
        cursor.execute(f'DELETE FROM "{meta.db_table}" WHERE "{meta.pk.column}" IN ({keys})', parameters)
