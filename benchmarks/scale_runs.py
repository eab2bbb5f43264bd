"""Large finished runs for `scale`, made quickly. Import it once Django is set up.

The product runs an instrument on a few subjects against a stand-in model. SQL then copies their items, trials,
responses, scores and calls to everyone else, so that each row is as wide as a real one.
"""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import F, Model

from characters.models import CharacterVersion
from experiments.launching import launch_run
from experiments.models import Item, Response, Run, Score, Trial
from simulacra_site.accounts.models import Project, User
from simulacra_site.jobs import models as jobs
from simulacra_site.llm.models import Call
from simulation.models import Agent
from tests.factories import finish_jobs

ORIGINALS = 6


def large_run(project: Project, user: User, subjects: Sequence[Any], **design: Any) -> Run:
    """`subjects` are characters' versions, or participants."""
    are_characters = isinstance(subjects[0], CharacterVersion)
    design["versions" if are_characters else "participants"] = subjects[:ORIGINALS]
    run = launch_run(project=project, started_by=user, concurrency=16, **design)
    finish_jobs()
    who = [(each.character_id, each.character.name, each.pk) if are_characters else (each.pk, str(each), None)
           for each in subjects]  # fmt: skip
    _copy_to(run, [(who[number % ORIGINALS][0], *each) for number, each in enumerate(who) if number >= ORIGINALS])
    total, calls = run.job.items.count(), run.job.ledger.count()
    jobs.Job.objects.filter(pk=run.job_id).update(total=total, done=total - F("failed"), calls=calls)
    Run.objects.filter(pk=run.pk).update(name=f"{design['instrument']}, {len(subjects):,} subjects")
    return Run.objects.select_related("job").get(pk=run.pk)


@transaction.atomic
def _copy_to(run: Run, twins: list[tuple[UUID, UUID, str, UUID | None]]) -> None:
    """Each twin is the subject whose rows it gets, then its own id, name and version."""
    with connection.cursor() as cursor:
        cursor.execute("CREATE TEMP TABLE twin (original uuid, id uuid, name text, version uuid) ON COMMIT DROP")
        cursor.executemany("INSERT INTO twin VALUES (%s, %s, %s, %s)", twins)
        cursor.execute(
            """CREATE TEMP TABLE asked ON COMMIT DROP AS
            SELECT trial.id, item.subject, trial.agent_id, trial.job_item::text AS job_item
            FROM experiments_trial trial JOIN experiments_item item ON item.id = item_id WHERE run_id = %s""",
            [run.pk],
        )
        # Checking a million foreign keys one by one would take most of the time.
        cursor.execute("ANALYZE twin, asked; SET LOCAL session_replication_role = replica")
        triggers = "SELECT tgname FROM pg_trigger WHERE tgrelid = 'llm_call'::regclass AND tgname LIKE '%keep%'"
        cursor.execute(triggers)
        sums = [name for (name,) in cursor.fetchall()]
        for name in sums:
            cursor.execute(f"ALTER TABLE llm_call ENABLE ALWAYS TRIGGER {name}")
        for statement in _statements(run):
            cursor.execute(statement)
        for name in sums:
            cursor.execute(f"ALTER TABLE llm_call ENABLE TRIGGER {name}")


def _statements(run: Run) -> list[str]:
    def own(column: str) -> str:
        return f"md5(old.{column}::text || twin.id)::uuid"

    def by(column: str, key: str, where: str = "TRUE") -> str:
        return (
            f"JOIN (SELECT DISTINCT {key}, subject FROM asked) asked ON asked.{key} = old.{column} "
            f"JOIN twin ON original = asked.subject WHERE {where}"
        )

    named = {"subject": "twin.id", "subject_name": "twin.name", "version_id": "twin.version", "id": own("id")}
    about, in_job = {"subjects": "ARRAY[twin.id]"}, f"old.job_id = '{run.job_id}'"
    links = {column: own(column) for column in ("id", "agent_id", "item_id", "job_item")}
    return [
        _copy(Agent, by("id", "agent_id"), **named, digest=f"{own('id')}::text") + " ON CONFLICT DO NOTHING",
        _copy(Item, f"JOIN twin ON original = old.subject WHERE old.run_id = '{run.pk}'", **named, **about),
        _copy(Trial, by("id", "id"), **links),
        _copy(Response, by("trial_id", "id"), trial_id=own("trial_id"), **about),
        _copy(Score, by("response_id", "id"), response_id=own("response_id")),
        _copy(jobs.Item, by("key", "job_item", in_job), key=f"{own('key')}::text"),
        _copy(Call, by("item", "job_item", in_job), item=f"{own('item')}::text", **about),
    ]


def _copy(table: type[Model], joins: str, **changed: str) -> str:
    meta = table._meta
    columns = [field.column for field in meta.concrete_fields if field is not meta.auto_field]
    values = ", ".join(changed.get(column, f"old.{column}") for column in columns)
    return (
        f"INSERT INTO {meta.db_table} ({', '.join(columns)}) SELECT {values} FROM {meta.db_table} old {joins} "
        "ORDER BY twin.id"
    )
