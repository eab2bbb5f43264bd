import pytest
import rq
from django_rq import get_connection

from simulacra_site.jobs.long_tasks import LongTask
from simulacra_site.jobs.models import Job
from simulacra_site.local.workers import WORKER_CLASS
from tests.factories import wait_until


class Idle(LongTask):
    def work(self):
        pass


def listening():
    return {each.name: each.pid for each in rq.Worker.all(connection=get_connection("work"))}


@pytest.mark.parametrize(("megabytes", "renews"), [("1", True), ("100000", False)])
def test_a_worker_left_too_large_starts_afresh_and_works_on(start_worker, project, researcher, megabytes, renews):
    def finish_one():
        job = Idle.start(project=project, title="A report", by=researcher)
        wait_until(lambda: Job.objects.get(pk=job.pk).status == "finished")

    process = start_worker("--worker-class", WORKER_CLASS, SIMULACRA_WORKER_MEGABYTES=megabytes)
    wait_until(listening)
    [first] = listening()

    finish_one()
    finish_one()

    assert (first not in listening()) == renews
    wait_until(lambda: list(listening().values()) == [process.pid])
    process.terminate()
    process.wait(30)
