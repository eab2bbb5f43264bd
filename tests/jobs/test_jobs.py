import asyncio
import random
from datetime import timedelta

import django_rq
import pytest
from django.db import transaction
from django.utils import timezone

from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import Event
from simulacra_site.errors import UserError
from simulacra_site.jobs.control import cancel, pause, resume, start_job
from simulacra_site.jobs.leases import Lease, Result
from simulacra_site.jobs.models import Item, Job
from simulacra_site.jobs.runner import work_on
from simulacra_site.jobs.sweeper import sweep
from simulacra_site.jobs.tasks import Task
from tests.factories import finish_jobs


class Noting(Task):
    """Stores an event for each item. Its arguments say which items go wrong, and how."""

    in_flight = most_in_flight = 0

    async def perform(self, item, loaded):
        Noting.in_flight += 1
        Noting.most_in_flight = max(Noting.most_in_flight, Noting.in_flight)
        await asyncio.sleep(random.Random(item.key).random() * self.job.arguments.get("slowest", 0))
        Noting.in_flight -= 1
        if item.key in self.job.arguments.get("fail", []):
            raise UserError(f"Item {item.key} is bad.")
        return loaded

    def store(self, results):
        for item, value in results:
            record_event("stored", project=None, actor=None, detail=value)
            if item.key in self.job.arguments.get("unstorable", []):
                raise ValueError("secret detail")

    def finish(self):
        record_event("finished", project=None, actor=None)


class NotingInOrder(Noting):
    in_order = True

    def load(self, items):
        return [f"after {len(stored())}" for _ in items]


def stored():
    return list(Event.objects.filter(action="stored").values_list("detail", flat=True))


@pytest.fixture
def start(project):
    def start(count, task=Noting, concurrency=1, **arguments):
        keys = range(count)
        return start_job(
            task,
            project=project,
            title="Notes",
            keys=keys,
            started_by=None,
            concurrency=concurrency,
            arguments=arguments,
        )

    return start


@pytest.fixture
def queue(db):
    queue = django_rq.get_queue("work")
    queue.connection.flushdb()
    return queue


def test_each_item_is_done_once_with_no_more_in_flight_than_asked(start):
    Noting.most_in_flight = 0
    job = start(60, concurrency=8, slowest=0.2)

    work_on(job)

    job.refresh_from_db()
    assert (job.status, job.done, Noting.most_in_flight) == ("finished", 60, 8)
    assert sorted(map(int, stored())) == list(range(60))
    assert set(job.items.values_list("times_leased", flat=True)) == {1}
    assert Event.objects.filter(action="finished").count() == 1


def test_a_job_is_enqueued_only_after_its_transaction_commits(start, queue, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        with pytest.raises(ZeroDivisionError), transaction.atomic():
            start(1)
            raise ZeroDivisionError
        kept = start(1)
        assert queue.count == 0

    assert [list(entry.args) for entry in queue.jobs] == [[str(kept.pk)]]
    assert Job.objects.get() == kept


def test_a_failed_item_spares_the_others_and_is_tried_again_on_resume(start):
    job = start(4, fail=["1"])
    finish_jobs()
    job.refresh_from_db()
    assert (job.status, job.done, job.failed, job.message) == ("failed", 3, 1, "Item 1 is bad.")
    assert not Event.objects.filter(action="finished").exists()

    Job.objects.update(arguments={})
    resume(job)
    finish_jobs()

    assert (Job.objects.get().status, stored()) == ("finished", ["0", "2", "3", "1"])


def test_a_result_that_cannot_be_stored_does_not_take_its_batch_with_it(start):
    start(4, concurrency=4, unstorable=["2"])

    finish_jobs()

    assert sorted(stored()) == ["0", "1", "3"]
    assert "ValueError" in Job.objects.get().message and "secret" not in Job.objects.get().message


def test_failure_after_failure_pauses_the_job(start):
    start(100, fail=[str(number) for number in range(100)])

    finish_jobs()

    job = Job.objects.get()
    assert (job.status, job.failed) == ("paused", 10)


def test_items_in_order_see_what_the_one_before_stored_and_stop_at_a_failure(start):
    start(5, NotingInOrder, concurrency=4, fail=["3"])

    finish_jobs()

    assert (stored(), Job.objects.get().status) == (["after 0", "after 1", "after 2"], "failed")


def test_only_the_holder_of_the_current_lease_may_write_a_result(start):
    job = start(1)
    frozen, successor = Lease(Noting(job)), Lease(Noting(job))
    [item] = frozen.take(1)
    assert successor.take(1) == [] and not Job.objects.get().was_interrupted

    Item.objects.update(leased_until=timezone.now() - timedelta(minutes=1))
    assert successor.take(1) == [item] and Job.objects.get().was_interrupted
    frozen.settle([Result(item, "late")])
    successor.settle([Result(item, "on time")])
    frozen.settle([Result(item, "later still")])

    assert (stored(), Job.objects.get().done) == (["on time"], 1)


def test_the_sweeper_enqueues_what_was_lost_and_nothing_else(start, queue):
    lost, attended, paused = start(1), start(1), start(1)
    Lease(Noting(attended)).take(1)
    pause(paused)

    assert (sweep(), sweep(), queue.count) == ([lost], [], 1)

    attended.items.update(leased_until=timezone.now() - timedelta(minutes=1))
    assert sweep() == [attended]


def test_a_job_that_yields_its_worker_keeps_what_was_in_flight_and_wants_another_turn(start, monkeypatch):
    monkeypatch.setattr("simulacra_site.jobs.runner.RENEW_SECONDS", 0.05)
    job = start(50, concurrency=2, slowest=0.05)

    assert work_on(job, should_yield=lambda token: True)

    assert 0 < len(stored()) < 50
    assert not job.items.filter(lease__isnull=False).exists()


def test_a_job_whose_task_cannot_start_says_so(start):
    start(1)
    Job.objects.update(task="nowhere.Task")

    finish_jobs()

    assert Job.objects.get().status == "paused" and "ModuleNotFoundError" in Job.objects.get().message


def test_a_cancelled_job_does_nothing_and_cannot_be_resumed(start):
    job = start(2)
    cancel(job)

    assert not work_on(job)
    assert stored() == []
    with pytest.raises(UserError, match="cancelled"):
        resume(job)
