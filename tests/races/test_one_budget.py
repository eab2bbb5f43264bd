import time
from decimal import Decimal
from functools import partial

import pytest

from experiments.launching import launch_run
from experiments.models import Response
from simulacra_site.jobs.control import pause, resume, set_budget
from simulacra_site.jobs.models import Job
from simulacra_site.jobs.runner import work_on
from simulacra_site.llm.models import Call
from tests.factories import finish_jobs, make_version
from tests.fake_model import completion
from tests.races.crowds import at_once

WORKERS, TRIALS = 6, 36


@pytest.fixture
def job(transactional_db, project, researcher, fake_model, settings, monkeypatch):
    """Every call costs all that it could, so one too many would pass the budget."""

    def dearest(request):
        time.sleep(0.02)
        return completion("I would wait.", usage=(10, request["max_tokens"]))

    settings.WORKER_CONCURRENCY = 2
    monkeypatch.setenv("SIMULACRA_MODEL_PRICES", "0,1000")
    fake_model.reply = dearest
    design = {"versions": [make_version(project)], "methods": ["prompt"], "options": {"scenarios": 3}, "repeats": 12}
    run = launch_run(
        project=project, started_by=researcher, instrument="scenarios", concurrency=2 * WORKERS, budget=5, **design
    )
    return run.job


def workers(job):
    return [partial(work_on, Job.objects.get(pk=job.pk)) for _ in range(WORKERS)]


def billed(fake_model):
    return sum(Decimal(request["max_tokens"]) / 1000 for request in fake_model.requests)


def test_many_workers_spend_a_budget_to_the_last_call_and_no_further(job, fake_model):
    at_once(*workers(job))

    job.refresh_from_db()
    each = billed(fake_model) / len(fake_model.requests)
    assert job.status == "paused"
    assert job.budget - each < job.cost == job.budget_used == billed(fake_model) <= job.budget


def test_people_who_raise_pause_and_resume_at_once_neither_overspend_nor_ask_twice(job, fake_model):
    def steer(*acts):
        for act in acts:
            time.sleep(0.05)
            act(job)

    for ceiling in (6, 8, 10):
        raising = [partial(steer, partial(set_budget, budget=ceiling - less), resume) for less in (0, 1)]
        resume(job)
        at_once(*workers(job), *raising, *[partial(steer, pause, resume)] * 3)
        assert billed(fake_model) <= ceiling

    set_budget(job, Decimal(1000))
    at_once(*[partial(resume, job)] * 4)
    finish_jobs()

    job.refresh_from_db()
    assert (job.status, job.done, job.calls) == ("finished", TRIALS, TRIALS)
    assert len(fake_model.requests) == Call.objects.count() == Response.objects.count() == TRIALS
    assert job.cost == job.budget_used == billed(fake_model)
