"""What the benchmarks of runs share: a run of choice questions, real RQ workers, and waiting for the end."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import psutil

from benchmarks.endpoint import OPTIONS, Endpoint

QUESTIONS = 100


def question(number: int) -> str:
    return f"How often do you do thing {number}?"


def use_model_at(endpoint: Endpoint) -> None:
    names = {"SIMULACRA_MODEL": "stand-in", "SIMULACRA_EMBEDDING_MODEL": "stand-in-embeddings"}
    os.environ.update(names, OPENAI_BASE_URL=endpoint.url, SIMULACRA_MODEL_CONTEXT="128000")


class Questions:
    """Launches runs in which each character answers the same hundred scored questions under `prompt`."""

    def __init__(self, project: Any) -> None:
        from tests.factories import make_user
        from tests.validation.building import shelve

        self.project, self.user, self.versions = project, make_user(project, "researcher"), list[Any]()
        rows = (f"q{n},likert,{question(n)},{'|'.join(OPTIONS)}\n" for n in range(QUESTIONS))
        shelve(self.user, "code,type,text,options\n" + "".join(rows), "Habits.csv")

    def launch(self, calls: int, *, at_once: int) -> Any:
        from experiments.launching import launch_run
        from tests.factories import make_version

        count = calls // QUESTIONS
        self.versions += [make_version(self.project, f"Person {n}") for n in range(len(self.versions), count)]
        design = {"instrument": "Habits", "methods": ["prompt"], "versions": self.versions[:count]}
        return launch_run(project=self.project, started_by=self.user, concurrency=at_once, **design)


@contextmanager
def workers(
    prefixes: Sequence[Sequence[str]] = ((),), environment: Mapping[str, str] | None = None
) -> Iterator[list[subprocess.Popen[bytes]]]:
    """One `rqworker` for each prefix to its command. All are listening when the block starts."""
    import django_rq
    import rq
    from django.conf import settings

    from simulacra_site.local.workers import site_environment

    command = [sys.executable, "-m", "django", "rqworker", "work", "--verbosity=0"]
    variables, started = {**site_environment(settings.WORKSPACE), **(environment or {})}, []
    with ExitStack() as stack:
        for prefix in prefixes:
            started.append(stack.enter_context(subprocess.Popen([*prefix, *command], env=variables)))
            stack.callback(started[-1].terminate)
        pids = {each.pid for each in started}
        while not pids <= {each.pid for each in rq.Worker.all(django_rq.get_connection("work"))}:
            assert all(each.poll() is None for each in started), "A worker did not start."
            time.sleep(0.2)
        yield started


def finish(run: Any, watch: Callable[[Any], None] = lambda job: None, *, every: float = 0.25) -> float:
    """Waits for the run, checks that all is stored, and gives the time at which it ended."""
    from experiments.models import Score

    job = run.job
    while job.is_active:
        time.sleep(every)
        job.refresh_from_db()
        watch(job)
    assert job.status == "finished", f"{job.title} is {job.status}: {job.message}"
    scores = Score.objects.filter(response__trial__condition__run=run).count()
    assert job.ledger.count() == scores == job.total, "Not every trial has one call and one score."
    return job.finished_at.timestamp()


def cpu_of(process: psutil.Process) -> float:
    """Seconds, with those of all that it has started, ended or not."""
    total = 0.0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(each.cpu_times()[:4])
    return total


def ledger_bytes_a_call() -> float:
    from django.db import connection

    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_total_relation_size('llm_call') + pg_total_relation_size('llm_block'), count(*) FROM llm_call"
        )
        size, calls = cursor.fetchone()
    return size / calls
