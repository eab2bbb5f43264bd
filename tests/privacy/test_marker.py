"""A marker is planted in all that a person says. After they withdraw, it is nowhere."""

import logging

import django_rq
import pytest
from django.conf import settings
from django.db import connection
from django.db.models import Sum

from characters.interviews.models import Answer
from simulacra_site.jobs.control import start_job
from simulacra_site.jobs.tasks import Task
from simulacra_site.llm.models import Call
from simulacra_site.local.postgres import Postgres
from simulacra_site.privacy import paths
from simulacra_site.privacy.compaction import compact
from simulacra_site.privacy.holdings import HOLDINGS
from simulacra_site.privacy.models import Withdrawal
from simulacra_site.privacy.register import registered
from tests.factories import finish_jobs
from tests.privacy.lives import live
from tests.privacy.searching import files_with, redis_keys_with, tables_in_a_dump_with
from tests.privacy.steps import OTHERS_MARKER, own_page

# Of this test alone, since other tests leave theirs in the same server's files.
MARKER = "samarkandloquat"
# They carry subjects, but only those of characters.
NEVER_ABOUT_PEOPLE = ("judging.", "workshop.", "simulation.Vector", "simulation.Recollection")


class Faulty(Task):
    """Two faults whose messages quote the person."""

    async def perform(self, item, loaded):
        answer = await Answer.objects.aget(item="home")
        if item.key == "database":
            await Answer.objects.acreate(participant_id=answer.participant_id, value=answer.value, wave=None)
        float(answer.value)

    def store(self, results):
        pass


@pytest.fixture
def log():
    """What the site logs goes to a file in the workspace, as it does under `simulacra up`."""
    [handler] = [each for each in logging.root.handlers if each.name == "stderr"]
    path = settings.WORKSPACE.logs / "site.log"
    with path.open("w", buffering=1) as file:
        before = handler.setStream(file)
        yield path
        handler.stream = before


def tables_with_rows_about(person):
    return {table._meta.label for table in paths.rows_about(person.pk, among=list(paths.routes()))}


def test_a_marker_is_nowhere_after_withdrawal(transactional_db, client, other, researcher, parrot, monkeypatch, log):
    life = live(MARKER, researcher=researcher, other=other, model=parrot, monkeypatch=monkeypatch)
    person, home = life.person, settings.WORKSPACE.home
    data = Postgres(settings.WORKSPACE).data.relative_to(home)
    start_job(Faulty, project=person.project, title="Faults", keys=["database", "number"], started_by=None)
    finish_jobs()
    client.force_login(researcher)
    client.get(f"/p/{person.project_id}/interviews/{life.ids['round_id']}/links.csv")
    spent = Call.objects.aggregate(Sum("cost"))["cost__sum"]

    # The life must reach every table, and each search must be able to find something.
    wanted = {label for label in HOLDINGS if not label.startswith(NEVER_ABOUT_PEOPLE)} - {"privacy.Withdrawal"}
    assert wanted - tables_with_rows_about(person) == set(), "Put the person there, in tests/privacy/lives.py."
    assert {"sittings_utterance", "simulation_passage", "simulation_notes", "llm_block"} <= tables_in_a_dump_with(
        MARKER
    )
    planted = django_rq.get_queue("work").enqueue("builtins.len", MARKER)
    assert redis_keys_with(MARKER) == {planted.key}
    planted.delete()
    assert "IntegrityError" in log.read_text() and "ValueError" in log.read_text()
    connection.cursor().execute("ANALYZE; CHECKPOINT")
    assert files_with(MARKER, home)

    client.post(own_page(person, "withdraw"), {"understood": "on"})

    assert tables_in_a_dump_with(MARKER) == set() and tables_in_a_dump_with(OTHERS_MARKER)
    assert redis_keys_with(MARKER) == set()
    assert {path for path in files_with(MARKER, home) if not path.is_relative_to(data)} == set()
    kept = {"llm.Call", "interviews.Mark", "privacy.Withdrawal", "privacy.Export_people"}
    assert tables_with_rows_about(person) == kept and set(registered()) == {person.pk}
    assert Call.objects.aggregate(Sum("cost"))["cost__sum"] == spent > 0

    finish_jobs()
    if not Withdrawal.objects.get().compacted_at:
        # Autovacuum held a table.
        compact()
    assert files_with(MARKER, home) == set()
