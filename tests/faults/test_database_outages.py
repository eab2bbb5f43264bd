"""A worker whose database fails it for a while, and one that stops while it holds locks."""

import threading

import psycopg
import pytest
from django.db import connection

from experiments.launching import launch_run
from experiments.models import Response
from simulacra_site.jobs import frozen
from simulacra_site.jobs.models import Job
from simulacra_site.llm.ledger import Ledger
from simulacra_site.llm.models import Call
from tests.factories import finish_jobs, make_version

TRIALS = 6


def another_connection(name="test"):
    return psycopg.connect(**{**connection.get_connection_params(), "application_name": name}, autocommit=True)


@pytest.fixture
def run(transactional_db, project, researcher, fake_model, monkeypatch):
    monkeypatch.setattr("simulacra_site.jobs.outages.RETRY_SECONDS", 0.01)
    monkeypatch.setenv("SIMULACRA_MODEL_PRICES", "1,2")
    design = {"versions": [make_version(project)], "methods": ["prompt"], "options": {"scenarios": TRIALS}}
    return launch_run(project=project, started_by=researcher, instrument="scenarios", concurrency=3, **design)


def assert_paid_and_stored_once(fake_model):
    job = Job.objects.get(run__isnull=False)
    assert (job.status, job.done, job.calls) == ("finished", TRIALS, TRIALS)
    assert (len(fake_model.requests), Call.objects.count(), Response.objects.count()) == (TRIALS,) * 3


@pytest.mark.parametrize("table", ["llm_call", "experiments_response"])
def test_replies_are_kept_until_a_full_disk_has_room_for_them(run, fake_model, table):
    with connection.cursor() as cursor:
        cursor.execute(f"""
            CREATE SEQUENCE writes;
            CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                IF nextval('writes') <= 5 THEN RAISE disk_full; END IF;
                RETURN NULL;
            END $$;
            CREATE TRIGGER no_room BEFORE INSERT ON {table} EXECUTE FUNCTION no_room()""")
    try:
        finish_jobs()
    finally:
        with connection.cursor() as cursor:
            cursor.execute("DROP FUNCTION no_room CASCADE; DROP SEQUENCE writes")

    assert_paid_and_stored_once(fake_model)


def test_calls_in_flight_outlast_a_lost_connection(run, fake_model):
    worker, once = connection.connection.info.backend_pid, threading.Lock()

    with another_connection() as server:

        def restart(request):
            if once.acquire(blocking=False):
                server.execute("SELECT pg_terminate_backend(%s, 5000)", [worker])

        fake_model.reply = restart
        finish_jobs()

    assert connection.connection.info.backend_pid != worker
    assert_paid_and_stored_once(fake_model)


def test_a_write_that_was_stored_though_its_reply_was_lost_is_not_made_again(run, fake_model, monkeypatch):
    insert, once = Ledger._insert, threading.Lock()

    def insert_and_lose_the_connection(*arguments):
        insert(*arguments)
        if once.acquire(blocking=False):
            connection.cursor().execute("SELECT pg_terminate_backend(pg_backend_pid())")

    monkeypatch.setattr(Ledger, "_insert", insert_and_lose_the_connection)
    finish_jobs()

    assert_paid_and_stored_once(fake_model)


def test_only_a_worker_that_is_silent_on_every_connection_loses_its_locks(transactional_db, monkeypatch):
    names = [f"{frozen.PREFIX}frozen", f"{frozen.PREFIX}busy", "a person's psql"]
    holders = [another_connection(name) for name in names]
    for key, holder in enumerate(holders):
        holder.execute("BEGIN")
        holder.execute("SELECT pg_advisory_xact_lock(%s)", [key])
    monkeypatch.setattr(frozen, "SILENCE_SECONDS", 1)

    with another_connection(names[1]) as its_sweeper:
        its_sweeper.execute("SELECT pg_sleep(1.05)")
        frozen.cut_off_silent_workers()
        its_sweeper.execute("SET lock_timeout = '20s'")
        its_sweeper.execute("SELECT pg_advisory_lock(0)")

    for holder in holders[1:]:
        holder.execute("COMMIT")
    with pytest.raises(psycopg.OperationalError):
        holders[0].execute("COMMIT")
    for holder in holders:
        holder.close()
