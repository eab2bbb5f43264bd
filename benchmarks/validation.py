"""A run at the size of Park et al.'s study, and how soon its report opens: `python -m benchmarks.validation`.

The workers and web server of `simulacra up` do the work, against a stand-in model on loopback that answers at once.
The people and the survey are made up. The baseline is working the report out, which a page would have to do
if no copy of it were stored.
"""

import argparse
import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import psutil

from benchmarks.endpoint import OPTIONS, endpoint
from benchmarks.judging_peers import browser_like, serving
from benchmarks.running import cpu_of, ledger_bytes_a_call, use_model_at
from benchmarks.scratch import scratch_project
from simulacra_site.local.ports import claimable_port

WAVES = {1: date(2024, 3, 1), 2: date(2024, 3, 15)}
EXCHANGES, WORDS_AN_EXCHANGE = 100, 65
VOCABULARY = "I would wait and ask my sister before saying anything because harbour mornings make people careful"
GROUPS = {
    "age": ["24", "37", "52", "68"],
    "gender": ["female", "male"],
    "race": ["asian", "black", "white", "other"],
    "ideology": ["liberal", "moderate", "conservative"],
}
OPENINGS, TARGET_SECONDS = 5, 2
TITLE = "Agents against their people: accuracy"


@dataclass
class Spent:
    seconds: float = 0
    cpu: float = 0

    def __str__(self) -> str:
        return f"{self.seconds:,.2f} s | {self.cpu:,.2f} s"


@contextmanager
def measured(name: str = "") -> Iterator[Spent]:
    """The CPU is that of PostgreSQL, Redis, the workers, the web server and the stand-in too."""
    spent, cpu, start = Spent(), cpu_of(psutil.Process()), time.perf_counter()
    yield spent
    spent.seconds, spent.cpu = time.perf_counter() - start, cpu_of(psutil.Process()) - cpu
    if name:
        print(f"| {name} | {spent} |", flush=True)


def median_of(name: str, action: Callable[[], object]) -> Spent:
    found = []
    for _ in range(OPENINGS):
        with measured() as spent:
            action()
        found.append(spent)
    middle = Spent(*(statistics.median(getattr(each, part) for each in found) for part in ("seconds", "cpu")))
    print(f"| {name}, median of {OPENINGS} | {middle} |", flush=True)
    return middle


def make_study(user: Any, people: int, items: int) -> float:
    """Gives the normalised accuracy that the stand-in's answers must come to, worked out apart from the product."""
    from experiments.validation.answers import Given, store_answers
    from experiments.validation.catalogue import battery_named
    from tests.people import make_participants
    from tests.validation.building import project_of, shelve

    rng, project = random.Random(1), project_of(user)
    rows = (f"q{n},choice,How often do you do thing {n}?,{'|'.join(OPTIONS)},topic {n // 6}\n" for n in range(items))
    shelve(user, "code,type,text,options,category\n" + "".join(rows), "Survey.csv")
    battery, given, normalised = battery_named(project, "Survey"), [], []
    for _ in range(people):
        exchanges = [
            {"question": f"Question {n}?", "answer": " ".join(rng.choices(VOCABULARY.split(), k=WORDS_AN_EXCHANGE))}
            for n in range(EXCHANGES)
        ]
        demographics = {name: rng.choice(values) for name, values in GROUPS.items()}
        (person,) = make_participants(project, [{"demographics": demographics}], exchanges=exchanges)
        first = rng.choices(OPTIONS, k=items)
        second = [rng.choice(OPTIONS) if rng.random() < 0.25 else each for each in first]
        for (wave, day), own in zip(WAVES.items(), (first, second), strict=True):
            given += [Given(person, key, wave, each, day) for key, each in zip(battery.questions, own, strict=True)]
        if repeated := sum(map(str.__eq__, first, second)):
            normalised.append(first.count(OPTIONS[0]) / repeated)
    store_answers(battery, given)
    return statistics.fmean(normalised)


def wait_for(job: Any) -> None:
    from tqdm import tqdm

    with tqdm(total=job.total, desc=job.title, mininterval=30) as bar:
        while job.is_active:
            time.sleep(0.5)
            job.refresh_from_db()
            bar.update(job.done - bar.n)
    assert job.status == "finished", f"{job.title} is {job.status}: {job.message}"


def open_report(url: str, user: Any, run: Any, expected: float) -> None:
    from django.conf import settings
    from django.test import Client
    from playwright.sync_api import sync_playwright

    from experiments.reports.report import report_of
    from experiments.results import results_of
    from experiments.validation.stored import report_for

    signing_in, client, path = Client(), browser_like(url), run.get_absolute_url()
    signing_in.force_login(user)
    cookie = {"name": settings.SESSION_COOKIE_NAME, "value": signing_in.cookies[settings.SESSION_COOKIE_NAME].value}
    client.cookies.set(**cookie)
    # Only a very large run has its report worked out as it ends.
    report_for(run)
    # As a researcher comes to it, from the list of runs.
    client.get(path.removesuffix(f"{run.pk}/"))
    with measured("The report's page, the first time") as first:
        page = client.get(path).text
    assert f"normalised accuracy is {expected:.2f}" in page, f"The report does not give {expected:.2f}."
    usual = median_of("The report's page", lambda: client.get(path))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium-headless-shell") or shutil.which("chromium"),
            args=["--no-proxy-server"],
        )
        tab = browser.new_page(base_url=url)
        tab.set_default_timeout(300_000)
        tab.context.add_cookies([{**cookie, "url": url}])

        def show() -> None:
            tab.goto(path)
            tab.get_by_role("heading", name=TITLE).wait_for()

        shown = median_of("Loaded and laid out in Chromium", show)
    with measured("One person's answers beside their agent's"):
        client.get(f"{path}answers/", params={"subject": str(run.items.first().subject)})
    with measured("Baseline: working the report out") as afresh:
        report_of(results_of(run))
    verdict = "met" if max(first.seconds, shown.seconds) < TARGET_SECONDS else "missed"
    size, ratio = len(page.encode()) / 1000, usual.cpu / afresh.cpu
    print(f"\nThe page is {size:,.0f} KB, and takes {ratio:.2f} of the baseline's CPU.")
    print(f"The target of {TARGET_SECONDS} s is {verdict}. Normalised accuracy is {expected:.2f}, as it should be.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=1052)
    parser.add_argument("--items", type=int, default=177)
    parser.add_argument("--method", default="interview", help="each person has a transcript of 6,500 words")
    parser.add_argument("--no-calls", action="store_true", help="store responses directly, to time just the report")
    parser.add_argument("--port", type=int, default=0, help="otherwise any that is free")
    options = parser.parse_args()
    with scratch_project() as (project, _), endpoint(0) as model, tempfile.TemporaryDirectory() as folder:
        from django.conf import settings

        from experiments.validation.preparing import prepare_report
        from simulacra_site.jobs.models import Job
        from tests.factories import make_user
        from tests.validation.building import answer_with, launch

        use_model_at(model)
        user, port = make_user(project, "researcher"), claimable_port(options.port)
        print(f"{options.people:,} agents × {options.items} items under {options.method}\n")
        print("| Step | Time | CPU |\n|---|---|---|", flush=True)
        with measured("Making the people and storing two waves"):
            expected = make_study(user, options.people, options.items)
        with measured("Launching the run"):
            run = launch(user, "Survey", [options.method], concurrency=64)
        if options.no_calls:
            prepare_report(answer_with(run, lambda trial: OPTIONS[0]))
        command = [sys.executable, "-m", "simulacra_site", "up", "--port", str(port)]
        environment = {**os.environ, **settings.WORKSPACE.variables}
        with serving(command, port=port, folder=Path(folder), environment=environment) as url:
            if not options.no_calls:
                with measured(f"The run's {run.job.total:,} trials") as spent:
                    wait_for(run.job)
                answered = run.items.filter(trials__response__outcome="answered").count()
                assert answered == options.people * options.items, f"Only {answered:,} trials were answered."
                each = Spent(1000 * spent.seconds / run.job.calls, 1000 * spent.cpu / run.job.calls)
                print(f"| Each 1,000 of its {run.job.calls:,} calls | {each} |", flush=True)
                print(f"| The ledger, indexes included | {ledger_bytes_a_call():,.0f} bytes a call | |", flush=True)
            with measured("Then the job that works out the report"):
                for job in Job.objects.exclude(pk=run.job_id):
                    wait_for(job)
            open_report(url, user, run, expected)
    print(f"{os.cpu_count()} cores, with a load of {os.getloadavg()[1]:.1f} over the last five minutes.")


if __name__ == "__main__":
    main()
