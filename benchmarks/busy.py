"""Judges and a chat while a large run is going: `python -m benchmarks.busy`.

The web server and workers of `simulacra up` do the work, against stand-in models on loopback that answer after 200 ms.
Spells with the run going alternate with spells in which it is paused, which are the baseline.

Half the judges score, one task every 5 to 15 s. The others write: their page saves a draft every 2 to 6 s, and they
hand a text in after a dozen saves. That is several times the pace that a study's estimate assumes. Observers and
readers take part alike, with answers of 300 words and stories of 12,000. A researcher watches the run's progress, and
says something to a character every 4 s. All of them run on the machine that serves them.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx2

from benchmarks.endpoint import endpoint
from benchmarks.judging_peers import browser_like, hidden_value, serving
from benchmarks.judging_speed import DESCRIPTION
from benchmarks.running import QUESTIONS, Questions, use_model_at
from benchmarks.scratch import scratch_project
from simulacra_site.local.ports import claimable_port
from tests.fake_model import FakeModel

LATENCY, CHAT_SECONDS, POLL_SECONDS, SAVES_A_TEXT, SETTLING_SECONDS = 0.2, 4, 0.3, 12, 3
SUBMIT, SAVE = "Submit, and the next task", "Save a draft"
CALLED, SHOWN = "Chat: from sending until the model is called", "Chat: until its first words are on the page"
ALL = "Every request of a judge"
TARGETS = {ALL: 0.2, SUBMIT: 0.2, SAVE: 0.2, CALLED: 1, SHOWN: 1}
QUIET, BUSY = "no run", "run going"


class Clock:
    """Keeps the times of what began and ended within one spell."""

    def __init__(self) -> None:
        self.spell = ""
        self.times: dict[tuple[str, str], list[float]] = defaultdict(list)
        self.ended = threading.Event()

    def note(self, name: str, spell: str, seconds: float) -> None:
        if spell and spell == self.spell:
            self.times[name, spell].append(seconds)

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        spell, start = self.spell, time.perf_counter()
        yield
        for each in (name, ALL):
            self.note(each, spell, time.perf_counter() - start)


def visitor(url: str) -> httpx2.Client:
    client = browser_like(url)
    # The server has closed an idle connection by the time that they next act.
    client.headers["Connection"] = "close"
    return client


class Judging:
    """Sends what the page's own script does."""

    def __init__(self, url: str, link: str, *, writes: bool, seed: int) -> None:
        self.client, self.writes, self.rng, self.submitted = visitor(url), writes, random.Random(seed), 0
        token = hidden_value(self.client.get(link).text, "csrfmiddlewaretoken")
        self.screen = self.client.post(link, data={"csrfmiddlewaretoken": token})

    def work(self, clock: Clock) -> None:
        saves = self.rng.randrange(SAVES_A_TEXT)
        while not clock.ended.wait(self.rng.uniform(2, 6) if self.writes else self.rng.uniform(5, 15)):
            page = self.screen.headers.get("Content-Location", self.screen.url.path)
            form = {name: hidden_value(self.screen.text, name) for name in ("csrfmiddlewaretoken", "shown")}
            form |= {"text": DESCRIPTION} if self.writes else {"score": str(self.rng.randint(1, 5))}
            if self.writes and (saves := saves + 1) % (SAVES_A_TEXT + 1):
                with clock.timing(SAVE):
                    self.client.post(f"{page}draft/", data=form)
                continue
            story = self.screen.text.partition('data-story="')[2].partition('"')[0]
            with clock.timing(SUBMIT):
                self.screen = self.client.post(
                    page, data=form, headers={"Prefer": "return=representation", "X-Story": story}
                )
            self.submitted += 1


def seat_judges(user: Any, count: int) -> list[tuple[str, bool]]:
    """Each one's link, and whether they write."""
    from benchmarks.scale_workspace import judge_in_bulk, make_characters, prose
    from judging.pool import link_path
    from tests.judging.building import make_run, make_study

    scorers, rng = 2 * (count // 4), random.Random(1)
    versions = make_characters(user.memberships.first().project, count // 2)
    methods = ("prompt", "rag", "macm")
    run = make_run(user, versions=versions, methods=methods, scenarios=5, answer=lambda *_: prose(rng, 300))
    scoring, writing = make_study(run, judges=scorers), make_study(run, judges=count - scorers)
    judge_in_bulk(scoring, share=0)
    return [(link_path(judge), study is writing) for study in (scoring, writing) for judge in study.judges.all()]


def researching(url: str, user: Any, version: Any, job: Any) -> list[Callable[[Clock], None]]:
    from django.conf import settings
    from django.test import Client

    from simulacra_site.llm.models import Endpoint, LanguageModel
    from simulation.agents import Setup
    from simulation.chat.conversations import start_conversation

    model, called_at = FakeModel(), [0.0]

    def reply(request: Any) -> str:
        called_at[0] = time.perf_counter()
        time.sleep(LATENCY)
        return "Harbourside, mostly."

    model.reply = reply
    where = Endpoint.objects.create(base_url=model.url)
    setup = Setup("prompt", LanguageModel.objects.create(endpoint=where, kind="chat", name="a", context_tokens=128_000))
    address = start_conversation(project=job.project, who=version, setups=[setup], by=user).get_absolute_url()
    signing_in, client = Client(), visitor(url)
    signing_in.force_login(user)
    client.cookies.set(settings.SESSION_COOKIE_NAME, signing_in.cookies[settings.SESSION_COOKIE_NAME].value)
    token = hidden_value(client.get(address).text, "csrfmiddlewaretoken")

    def chat(clock: Clock) -> None:
        turn = 0
        while not clock.ended.wait(CHAT_SECONDS):
            turn, spell, start = turn + 1, clock.spell, time.perf_counter()
            page = client.post(address, data={"csrfmiddlewaretoken": token, "text": "Where do you walk?"}).text
            while "Harbourside" not in page.partition(f'id="turn-{turn}"')[2]:
                assert time.perf_counter() - start < 120, "The character never replied."
                time.sleep(POLL_SECONDS)
                page = client.get(f"{address}turns/{turn}/").text
            clock.note(SHOWN, spell, time.perf_counter() - start)
            clock.note(CALLED, spell, called_at[0] - start)

    def watch(clock: Clock) -> None:
        while not clock.ended.wait(1):
            client.get(job.get_absolute_url())

    return [chat, watch]


def take_turns(clock: Clock, job: Any, *, rounds: int, seconds: float) -> float:
    """Gives the run's calls a second while it was going."""
    from simulacra_site.jobs import control

    done = 0
    for spell in [QUIET, BUSY] * rounds:
        (control.resume if spell == BUSY else control.pause)(job)
        time.sleep(SETTLING_SECONDS)
        job.refresh_from_db()
        before, clock.spell = job.done, spell
        time.sleep(seconds)
        clock.spell = ""
        job.refresh_from_db()
        if spell == BUSY:
            assert job.is_active and job.done > before, f"The run is {job.status}, at {job.done}. {job.message}"
            done += job.done - before
    control.pause(job)
    return done / rounds / seconds


def report(clock: Clock) -> None:
    def p95(times: list[float]) -> float:
        return statistics.quantiles(times, n=20, method="inclusive")[-1]

    print("| What | With | Times | Median | 95th percentile | Longest | p95 to the baseline's | Target |")
    print("|---|---|--:|--:|--:|--:|--:|---|")
    for name, target in TARGETS.items():
        for spell in (QUIET, BUSY):
            own = clock.times[name, spell]
            figures = " | ".join(f"{1000 * each:,.0f} ms" for each in (statistics.median(own), p95(own), max(own)))
            verdict = f"{1000 * target:,.0f} ms: {'met' if p95(own) < target else 'missed'}" * (spell == BUSY)
            ratio = p95(own) / p95(clock.times[name, QUIET])
            print(f"| {name} | {spell} | {len(own)} | {figures} | {ratio:.2f} | {verdict} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--judges", type=int, default=50, choices=range(8, 201, 2), metavar="8, 10..200")
    parser.add_argument("--at-once", type=int, default=64, help="the run's calls in flight")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--seconds", type=int, default=45, help="of each spell")
    parser.add_argument("--port", type=int, default=0, help="otherwise any that is free")
    options = parser.parse_args()
    with scratch_project() as (project, _), endpoint(LATENCY) as stand_in, tempfile.TemporaryDirectory() as folder:
        from django.conf import settings

        from judging.models import Task
        from simulacra_site.jobs import control

        use_model_at(stand_in)
        questions, clock = Questions(project), Clock()
        seats = seat_judges(questions.user, options.judges)
        most = options.at_once / LATENCY * options.rounds * (options.seconds + 2 * SETTLING_SECONDS)
        job = questions.launch(int(most) + QUESTIONS, at_once=options.at_once).job
        control.pause(job)
        done, port = Task.objects.exclude(done_at=None), claimable_port(options.port)
        before, environment = done.count(), {**os.environ, **settings.WORKSPACE.variables}
        command = [sys.executable, "-m", "simulacra_site", "up", "--port", str(port)]
        with serving(command, port=port, folder=Path(folder), environment=environment) as url:
            judges = [Judging(url, link, writes=writes, seed=seed) for seed, (link, writes) in enumerate(seats)]
            people = [*(each.work for each in judges), *researching(url, questions.user, questions.versions[0], job)]
            with ThreadPoolExecutor(len(people)) as pool:
                at_work = [pool.submit(each, clock) for each in people]
                try:
                    # So that the workers have started, and everyone is at a different point.
                    time.sleep(15)
                    rate = take_turns(clock, job, rounds=options.rounds, seconds=options.seconds)
                finally:
                    clock.ended.set()
            for each in at_work:
                each.result()
        sent = sum(each.submitted for each in judges)
        assert done.count() - before == sent, f"{done.count() - before} of {sent} submissions were kept."
    report(clock)
    print(f"\n{len(judges)} judges. The run of {job.total:,} trials made {rate:,.0f} calls a second, of a possible")
    print(f"{options.at_once / LATENCY:,.0f}. {os.cpu_count()} cores, with a load of {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    main()
