"""Stacks at work side by side: some under faults, and one left alone that does whatever work they do."""

import os
import shutil
import subprocess
import sys
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from benchmarks.faults import audit
from benchmarks.faults.audit import Fault, Violation
from benchmarks.faults.browser import Abandoned, Unexpected
from benchmarks.faults.disk import NoDisk, small_disk
from benchmarks.faults.endpoint import Endpoint
from benchmarks.faults.people import PEOPLE, TRIALS_AT_ONCE, Lab, Person
from benchmarks.faults.stack import REPOSITORY, Stack, Stuck, environment_for, wait_for
from benchmarks.faults.strikes import KINDS, Kind, Target, schedule
from simulacra_site.local.interrupts import uninterrupted
from simulacra_site.local.ports import claimable_port

RECOVERY_SECONDS = 30
# For a request that was just sent to reach the endpoint.
ARRIVING_SECONDS = 0.5
# A trial of MACM has two calls in flight, a writing job eight, and an interview a decision and a note or two.
MOST_IN_FLIGHT = 2 * TRIALS_AT_ONCE + 8 + 3
_PROGRESS = """
    SELECT id, title, done + (SELECT count(*) FROM llm_call WHERE job_id = job.id AND outcome <> 'error')
    FROM jobs_job job WHERE status IN ('queued', 'running')"""
_HELD = "SELECT id, leased_until FROM jobs_item WHERE lease IS NOT NULL AND status = 'pending'"


@dataclass(frozen=True)
class Settings:
    faults: int
    seed: int
    stacks: int = 1
    kinds: Sequence[str] = tuple(KINDS)
    outage_seconds: float = 60
    latency: float = 2.0
    first_port: int | None = None
    is_small: bool = False
    tell: Callable[[str], None] = lambda line: None


class Orders:
    """The highest number of each kind of work that any stack has begun."""

    def __init__(self) -> None:
        self.highest: Counter[str] = Counter()
        self.are_complete = False


class Site:
    """A stack with its endpoint, its people and its faults."""

    def __init__(self, name: str, folder: Path, port: int, settings: Settings, ending: threading.Event) -> None:
        self.name, self.folder, self.settings = name, folder, settings
        self.disk = folder / "disk"
        self.endpoint = Endpoint()
        self.stack = Stack(self.disk / "home", port=port, endpoint_url=self.endpoint.url, output=folder / "up.log")
        self.lab = Lab(self.stack.url, ending, is_small=settings.is_small)
        self.people: list[Person] = []
        self.faults: list[Fault] = []
        self.violations: list[Violation] = []
        self._threads: list[threading.Thread] = []
        self._winding_down = False

    def open(self, first_home: Path) -> None:
        shutil.copytree(first_home, self.stack.workspace.home)
        self.stack.start()
        wait_for("the workers to start", self.stack.has_workers)
        self.lab.sign_in(self.stack.sign_in_link)
        self.lab.hurry.set()
        self.people = [kind(self.lab) for kind in PEOPLE]
        for person in self.people:
            person.prepare()

    def close(self) -> None:
        for command in self.stack.stop():
            self.violations.append(Violation("stuck", f"`simulacra down` left a process running: {command}"))
        self.endpoint.close()
        with suppress(FileNotFoundError):
            shutil.copytree(self.stack.workspace.logs, self.folder / "logs")

    def follow(self, orders: Orders) -> None:
        def is_wanted(work: str, number: int) -> bool:
            while orders.highest[work] < number and not orders.are_complete and not self.lab.ending.wait(0.2):
                pass
            return orders.highest[work] >= number

        self._set_to_work(is_wanted)

    def suffer(self, kinds: list[Kind], orders: Orders) -> None:
        def is_wanted(work: str, number: int) -> bool:
            if number > 1 and self._winding_down:
                return False
            orders.highest[work] = max(orders.highest[work], number)
            return True

        target = Target(
            self.stack,
            self.endpoint,
            self.disk,
            Random(f"{self.settings.seed} {self.name}"),
            self.settings.outage_seconds,
        )
        self.endpoint.latency = self.settings.latency
        self.lab.hurry.clear()
        self._set_to_work(is_wanted)
        try:
            for kind in kinds:
                self._strike(kind, target)
        except Stuck as error:
            self._report("stuck", str(error))
        self._winding_down = True
        self.endpoint.latency = 0
        self.lab.hurry.set()

    def finish(self) -> None:
        def has_finished() -> bool:
            self._give_help()
            return not any(thread.is_alive() for thread in self._threads) and not self.stack.sql(_PROGRESS)

        try:
            wait_for("the work in hand to be finished", has_finished, every=1)
        except Stuck as error:
            self._report("stuck", str(error))

    def _set_to_work(self, is_wanted: Callable[[str, int], bool]) -> None:
        def work(person: Person) -> None:
            number = 0
            while is_wanted(person.work, number := number + 1):
                person.acknowledged[number] = {}
                try:
                    person.do(number)
                    person.finished.add(number)
                except Abandoned:
                    return
                except Exception as error:
                    said = str(error) if isinstance(error, Unexpected) else traceback.format_exc()
                    self._report("stuck", f"{person.work} {number} could not be finished. {said}")
                    return

        self._threads = [threading.Thread(target=work, args=[person], daemon=True) for person in self.people]
        for thread in self._threads:
            thread.start()

    def _strike(self, kind: Kind, target: Target) -> None:
        if self.lab.ending.wait(target.random.uniform(0, self.settings.outage_seconds / 20)):
            raise Abandoned
        wait_for("a call to be in flight", lambda: self.endpoint.in_flight, every=0.05)
        self.lab.hurry.set()
        time.sleep(target.random.uniform(0.05, 0.4))
        threading.Timer(0.2, self.lab.hurry.clear).start()
        fault = Fault(kind.name, time.monotonic(), most_in_flight=MOST_IN_FLIGHT)
        self.faults.append(fault)
        kind.strike(target)
        lifted = time.monotonic()
        if kind.needs_restart:
            self.stack.start()
        wait_for(f"the services to answer after “{kind.name}”", self.stack.answers)
        returned = time.monotonic()
        fault.services_seconds = returned - lifted
        exposure = {"in flight": target.signalled_at + ARRIVING_SECONDS, "until back": returned, "nothing": 0}
        fault.exposed_until = exposure[kind.costs]
        try:
            self._wait_for_work(fault, returned)
        finally:
            fault.work_seconds, fault.load = time.monotonic() - returned, os.getloadavg()[0]
        self.settings.tell(
            f"{self.name}, {kind.name}: services {fault.services_seconds:.1f} s, work {fault.work_seconds:.1f} s "
            f"({', '.join(fault.waited_for)}), load {fault.load:.1f}"
        )
        wait_for("every daemon to be running", lambda: all(map(self.stack.family, self.stack.names())))

    def _wait_for_work(self, fault: Fault, returned: float) -> None:
        """Until everyone has been served, every job has moved, and no item is left with a dead worker."""
        jobs, held = set(self.stack.sql(_PROGRESS)), set(self.stack.sql(_HELD))

        def has_gone_on() -> bool:
            if not all(thread.is_alive() for thread in self._threads):
                raise Stuck("No more faults are dealt here, since someone cannot work.")
            self._give_help()
            jobs.intersection_update(self.stack.sql(_PROGRESS))
            held.intersection_update(self.stack.sql(_HELD))
            waiting = [person.work for person in self.people if person.served_at < returned]
            waiting += [title for _, title, _ in jobs] + [f"{len(held)} held items"] * bool(held)
            fault.waited_for = waiting or fault.waited_for
            return not waiting

        wait_for(f"work to go on after “{fault.kind}”", has_gone_on, every=0.7)

    def _give_help(self) -> None:
        """A job that waits for a person is a miss. It is resumed, so that the other invariants can still be checked."""
        if self.lab.ending.is_set():
            raise Abandoned
        for job, title, message in self.stack.sql(
            "SELECT id, title, message FROM jobs_job WHERE status IN ('paused', 'failed')"
        ):
            self._report("help", f"“{title}” had to be resumed: {message}")
            staff = self.people[0].staff
            token = staff.http.cookies["csrftoken"]
            staff.request("POST", f"{self.lab.project}jobs/{job}/resume/", headers={"X-CSRFToken": token})

    def _report(self, invariant: str, detail: str) -> None:
        after = f", after “{self.faults[-1].kind}”" if self.faults else ""
        self.violations.append(Violation(invariant, f"{self.name}{after}: {detail}"))
        self.settings.tell(self.violations[-1].detail)


@dataclass
class Trial:
    settings: Settings
    undisturbed: Site
    sites: list[Site]
    skipped: dict[str, str] = field(default_factory=dict)

    @property
    def faults(self) -> list[Fault]:
        return [fault for site in self.sites for fault in site.faults]

    def audit(self) -> list[Violation]:
        """While the stacks still run."""
        calm = self.undisturbed
        expected = audit.results_of(calm.stack, calm.people)
        found = list(audit.check_acknowledged(calm.stack, calm.people))
        for site in self.sites:
            results, unasked = audit.results_of(site.stack, site.people), audit.unasked_follow_ups(site.stack)
            found += [
                Violation(each.invariant, f"{site.name}: {each.detail}")
                for each in (
                    *audit.check_acknowledged(site.stack, site.people),
                    *audit.check_results(results, expected, unasked),
                    *audit.check_payments(site.endpoint.payments, calm.endpoint.payments, site.faults),
                )
            ]
        return found

    def troubles(self) -> list[Violation]:
        """What was noticed on the way, and on stopping."""
        slow = [
            Violation("slow", f"After “{fault.kind}”: {fault.work_seconds:.0f} s, for {', '.join(fault.waited_for)}.")
            for fault in self.faults
            if fault.work_seconds > RECOVERY_SECONDS
        ]
        return [*(each for site in (self.undisturbed, *self.sites) for each in site.violations), *slow]


@contextmanager
def finished_trial(settings: Settings, folder: Path) -> Iterator[Trial]:
    """All faults have been dealt and all work finished. The stacks run until the block ends."""
    first_home, ending, skipped = folder / "first-home", threading.Event(), {}
    command = [sys.executable, "-m", "benchmarks.faults.first_home"]
    subprocess.run(command, env=environment_for(first_home), cwd=REPOSITORY, check=True)
    with ExitStack() as cleanup, ThreadPoolExecutor(settings.stacks + 1) as pool:
        everyone = []
        for number in range(settings.stacks + 1):
            name = f"stack-{number}" if number else "undisturbed"
            port = claimable_port(settings.first_port + number if settings.first_port else 0)
            (folder / name).mkdir()
            everyone.append(site := Site(name, folder / name, port, settings, ending))
            cleanup.callback(shutil.rmtree, site.disk, ignore_errors=True)
            try:
                cleanup.enter_context(small_disk(site.disk))
            except NoDisk as reason:
                skipped = {name: str(reason) for name in settings.kinds if KINDS[name].needs_disk}
            cleanup.callback(site.close)
        try:
            calm, *sites = everyone
            kinds = [KINDS[name] for name in settings.kinds if name not in skipped]
            order = schedule(settings.faults if kinds else 0, kinds, Random(settings.seed))
            list(pool.map(lambda site: site.open(first_home), everyone))
            calm.follow(orders := Orders())

            def put_through(number: int, site: Site) -> None:
                site.suffer(order[number :: len(sites)], orders)
                site.finish()

            list(pool.map(put_through, range(len(sites)), sites))
            orders.are_complete = True
            calm.finish()
            yield Trial(settings, calm, sites, skipped)
        finally:
            ending.set()
            with uninterrupted():
                pool.shutdown()
                cleanup.close()
