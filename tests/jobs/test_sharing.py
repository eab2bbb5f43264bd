"""Several workers on one job, and several jobs on the workers."""

import threading
import time
from decimal import Decimal

import django_rq
import pytest
from django.db import connection

from experiments.launching import launch_run
from experiments.models import Response
from simulacra_site.jobs import worker
from simulacra_site.jobs.control import enqueue, start_job
from simulacra_site.jobs.leases import Lease
from simulacra_site.jobs.models import Job
from simulacra_site.jobs.runner import work_on
from simulacra_site.jobs.sharing import TURN_SECONDS
from simulacra_site.jobs.sweeper import sweep
from simulacra_site.llm.models import Call
from simulation.models import Vector
from tests.factories import make_version
from tests.jobs.test_jobs import Noting


class Shared(Noting):
    can_be_shared = True


@pytest.fixture
def start(project, settings):
    settings.WORKER_CONCURRENCY = 4
    django_rq.get_connection("work").flushdb()
    return lambda task, at_once: start_job(
        task, project=project, title="Notes", keys=range(50), started_by=None, concurrency=at_once
    )


def joined(job, task=Shared):
    lease = Lease(task(job))
    return lease, [item.position for item in lease.take()]


def test_workers_split_a_jobs_concurrency_evenly_and_never_pass_it(start):
    job = start(Shared, 9)

    taken = [joined(job)[1] for _ in range(4)]

    assert taken == [[0, 1, 2], [3, 4, 5], [6, 7, 8], []]


def test_a_task_that_cannot_be_shared_has_one_worker_with_all_its_concurrency(start):
    job = start(Noting, 9)

    assert [len(joined(job, Noting)[1]) for _ in range(2)] == [9, 0]
    assert sweep() == []


def test_a_job_asks_for_workers_until_it_has_enough_and_again_when_one_leaves(start):
    job = start(Shared, 8)
    first, _ = joined(job)
    assert sweep() == [job]
    django_rq.get_connection("work").flushdb()
    joined(job)
    assert sweep() == []

    first.release()

    assert (sweep(), joined(job)[1]) == ([job], [0, 1, 2, 3])


def test_workers_leave_one_at_a_time_until_two_jobs_have_as_many(start):
    early, late = start(Shared, 16), start(Shared, 16)
    leases = [joined(early)[0] for _ in range(4)]
    enqueue(early)
    assert not any(worker._must_give_way(early, str(each.token), 100) for each in leases)
    enqueue(late)

    while leaving := [each for each in leases if worker._must_give_way(early, str(each.token), 0)]:
        [one] = leaving
        one.release()
        leases.remove(one)
        assert worker._others_come_first(early) == (len(leases) > len(Job.objects.get(pk=late.pk).shares))
        joined(late)

    assert (len(leases), len(Job.objects.get(pk=late.pk).shares)) == (2, 2)


def test_two_jobs_take_turns_on_one_worker(start):
    lease, _ = joined(early := start(Shared, 4))
    enqueue(start(Shared, 4))

    assert [worker._must_give_way(early, str(lease.token), worked) for worked in (1, TURN_SECONDS + 1)] == [False, True]


def test_a_worker_that_wakes_after_its_lease_sends_nothing_more(project, researcher, fake_model, monkeypatch):
    design = {"versions": [make_version(project)], "methods": ["macm"], "options": {"scenarios": 3}}
    job = launch_run(project=project, started_by=researcher, instrument="scenarios", concurrency=1, **design).job
    now = time.time
    fake_model.reply = lambda request: monkeypatch.setattr(time, "time", lambda: now() + 60)

    assert work_on(job)
    assert (len(fake_model.requests), Job.objects.get().status) == (1, "running")

    fake_model.reply = lambda request: None
    work_on(job)
    assert (len(fake_model.requests), Job.objects.get().status) == (12, "finished")


def work_together(job, count):
    def work():
        while Job.objects.get(pk=job.pk).is_active:
            work_on(Job.objects.get(pk=job.pk))
            time.sleep(0.05)
        connection.close()

    threads = [threading.Thread(target=work) for _ in range(count)]
    [each.start() for each in threads]
    [each.join() for each in threads]
    job.refresh_from_db()


def test_workers_that_share_a_run_index_once_and_pause_only_when_the_budget_is_really_spent(
    transactional_db, project, researcher, fake_model, settings, monkeypatch
):
    settings.WORKER_CONCURRENCY = 1
    monkeypatch.setenv("SIMULACRA_MODEL_PRICES", "0,1000")
    monkeypatch.setenv("SIMULACRA_EMBEDDING_PRICE", "0")
    fake_model.reply = lambda request: time.sleep(0.1)
    design = {"versions": [make_version(project)], "methods": ["rag"], "options": {"scenarios": 3}, "repeats": 9}
    job = launch_run(project=project, started_by=researcher, instrument="scenarios", concurrency=3, **design).job
    # A call costs 2 cents, and could cost many times that. Three do not fit at once.
    job.budget = Decimal("0.7")
    job.save()

    work_together(job, 3)

    worst = Decimal(fake_model.requests[0]["max_tokens"]) / 1000
    assert job.status == "paused" and "budget" in job.message
    assert job.budget - worst < job.cost <= job.budget
    assert Response.objects.count() == len(fake_model.requests) == job.cost / Decimal("0.02")
    assert Vector.objects.exists() and Call.objects.filter(step__startswith="index").count() == 1


def test_a_run_never_has_more_calls_out_than_asked(project, researcher, fake_model):
    out, most = [], []

    def slowly(request):
        out.append(1)
        most.append(len(out))
        time.sleep(0.1)
        out.pop()

    fake_model.reply = slowly
    design = {"versions": [make_version(project)], "methods": ["prompt"], "options": {"scenarios": 1}, "repeats": 40}

    work_on(launch_run(project=project, started_by=researcher, instrument="scenarios", concurrency=8, **design).job)

    assert (len(most), max(most)) == (40, 8)
