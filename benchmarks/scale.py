"""Every page of a large workspace: `python -m benchmarks.scale`.

The project has 1,000 characters and as many in the workshop's inbox, 1,052 participants, a million responses with
their calls, and three studies of all the characters: a draft, one half scored, and one unblinded with over 100,000
ratings. All of it is made up: see `scale_runs` and `scale_workspace`.

The web server and workers of `simulacra up` serve it. Each route is opened, those of a run once for every instrument
and those of a study once in each state. A time is the median of three, after a first opening that is given apart. If a
page shows a job's progress, the time until its figures appear is given too. The baseline is a page with no data on it,
in the same run. A download's memory is how far the web server's resident size rose while it was sent.
"""

import argparse
import json
import os
import re
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
import psutil

from benchmarks.endpoint import Endpoint
from benchmarks.judging_peers import serving
from benchmarks.running import use_model_at
from simulacra_site.local.ports import claimable_port
from simulacra_site.local.site import running_site
from simulacra_site.workspace import Workspace
from tests.fake_model import FakeModel

TARGET_SECONDS, OPENINGS = 1, 3
PREPARING = 'id="preparing"'


@dataclass(frozen=True)
class Opening:
    # After any redirect.
    address: str
    status: int
    is_download: bool
    is_preparing: bool
    size: int
    first_byte: float
    seconds: float


def opened(client: httpx2.Client, address: str, form: dict[str, Any] | None = None) -> Opening:
    start, first_byte, size, page = time.perf_counter(), 0.0, 0, b""
    with client.stream("POST" if form else "GET", address, data=form) as response:
        is_download = response.headers.get("Content-Disposition", "").startswith("attachment")
        for piece in response.iter_bytes():
            first_byte, size = first_byte or time.perf_counter() - start, size + len(piece)
            page += b"" if is_download else piece
    seconds = time.perf_counter() - start
    is_preparing = PREPARING.encode() in page
    return Opening(str(response.url), response.status_code, is_download, is_preparing, size, first_byte, seconds)


@dataclass
class Memory:
    """In bytes: how far all rose together, and the most that one held."""

    rise: int = 0
    largest: int = 0


@contextmanager
def memory_of(command: str) -> Iterator[Memory]:
    """Of the processes with that word in their command."""
    watched = [each for each in psutil.Process().children(recursive=True) if _runs(each, command)]
    before, seen, ended = [each.memory_info().rss for each in watched], Memory(), threading.Event()

    def watch() -> None:
        while not ended.wait(0.05):
            now = [each.memory_info().rss for each in watched]
            seen.rise, seen.largest = max(seen.rise, sum(now) - sum(before)), max(seen.largest, *now)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield seen
    finally:
        ended.set()
        watcher.join()


def _runs(process: psutil.Process, command: str) -> bool:
    try:
        return command in process.cmdline()
    except psutil.Error:
        return False


def usual_seconds(client: httpx2.Client, address: str, openings: int, form: dict[str, Any] | None = None) -> float:
    return statistics.median(opened(client, address, form).seconds for _ in range(openings))


def measure(url: str, known: dict[str, Any], options: argparse.Namespace) -> list[str]:
    """Prints the tables, and gives the pages that miss the target."""
    from benchmarks.scale_pages import BASELINE, NOT_OPENED, client_for, pages

    usual_seconds(client_for(url, known), BASELINE, 1)
    baseline = usual_seconds(client_for(url, known), BASELINE, 9)
    print(f"The baseline, {BASELINE}, takes {1000 * baseline:.0f} ms.\n")
    print("| Page | First time | Time | To the baseline | KB | Its job |\n|---|--:|--:|--:|--:|--:|", flush=True)
    missed, downloads = [], []
    for page in (each for each in pages(url, known) if re.search(options.only, each.name)):
        with memory_of("gunicorn") as memory:
            first = opened(page.client, page.address, page.form)
        if first.status == 405:
            continue
        if first.status != 200:
            missed.append(f"{page.name} (answered {first.status})")
        elif first.is_download:
            downloads.append(
                f"| {page.name} | {1000 * first.first_byte:,.0f} ms | {first.seconds:,.1f} s | {first.size / 1e6:,.1f} "
                f"| {memory.rise / 1e6:,.0f} |"
            )
            missed += [f"{page.name} (first byte)"] * (first.first_byte >= TARGET_SECONDS)
        else:
            job = _wait_for_figures(page.client, first.address) if first.is_preparing else ""
            address, form = (first.address, None) if job else (page.address, page.form)
            seconds = usual_seconds(page.client, address, options.openings, form)
            print(
                f"| {page.name} | {1000 * first.seconds:,.0f} ms | {1000 * seconds:,.0f} ms | {seconds / baseline:.1f} "
                f"| {opened(page.client, address).size / 1000 if job else first.size / 1000:,.0f} | {job} |",
                flush=True,
            )
            missed += [page.name] * (max(seconds, first.seconds) >= TARGET_SECONDS)
    print("\n| Download | First byte | All of it | MB | Memory, MB |\n|---|--:|--:|--:|--:|", *downloads, sep="\n")
    print("\nNot opened, besides the routes that only take a form:")
    for reason, names in NOT_OPENED.items():
        print(f"- {reason}: {', '.join(names.split())}")
    return missed


def _wait_for_figures(client: httpx2.Client, address: str) -> str:
    """Says how long that took, and the most that a worker held meanwhile."""
    from simulacra_site.jobs.models import Job

    start = time.perf_counter()
    with memory_of("rqworker") as memory:
        while opened(client, address).is_preparing:
            assert time.perf_counter() - start < 900, f"{address} never gave its figures."
            time.sleep(0.2)
            while Job.objects.filter(status__in=Job.ACTIVE).exists():
                time.sleep(0.2)
    return f"{time.perf_counter() - start:,.1f} s, {memory.largest / 1e6:,.0f} MB"


def filled(home: Path, model: Any, options: argparse.Namespace) -> dict[str, Any]:
    from benchmarks.scale_workspace import fill
    from experiments.models import Response
    from experiments.validation.models import StoredReport
    from judging.models import Task
    from simulacra_site.accounts.setup import find_project, first_administrator
    from simulacra_site.llm.models import Call

    if not (record := home / "benchmark.json").exists():
        sizes = {name: getattr(options, name) for name in ("characters", "people", "responses")}
        record.write_text(json.dumps(fill(find_project(None), first_administrator(), model, **sizes), default=str))
    known: dict[str, Any] = json.loads(record.read_text())
    if not options.warm:
        StoredReport.objects.all().delete()
    ratings = Task.objects.filter(judge__study=known["studies"]["unblinded"]).exclude(score=None).count()
    print(f"{Response.objects.count():,} responses, {Call.objects.count():,} calls, {ratings:,} ratings in one study.")
    return known


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--characters", type=int, default=1000)
    parser.add_argument("--people", type=int, default=1052)
    parser.add_argument("--responses", type=int, default=1_000_000, help="at least")
    parser.add_argument("--keep", type=Path, help="a folder for the workspace, which is filled once and used again")
    parser.add_argument("--warm", action="store_true", help="leave the reports that a kept workspace has stored")
    parser.add_argument("--only", default="", help="a regular expression for the pages' names")
    parser.add_argument("--openings", type=int, default=OPENINGS)
    parser.add_argument("--port", type=int, default=0, help="otherwise any that is free")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="simulacra-scale-") as scratch:
        Path(scratch).chmod(0o711)
        home = (options.keep or Path(scratch, "workspace")).resolve()
        if home.exists() and any(home.iterdir()) and not (home / "benchmark.json").exists():
            sys.exit(f"{home} holds something that this benchmark did not finish making. Give a new folder.")
        for name in ("DATABASE_URL", "REDIS_URL", "OPENAI_API_KEY", "SIMULACRA_BASE_URL"):
            os.environ.pop(name, None)
        os.environ["SIMULACRA_HOME"], model = str(home), FakeModel()
        use_model_at(Endpoint(model.url))
        with running_site(Workspace.from_environment()):
            known, port = filled(home, model, options), claimable_port(options.port)
            command = [sys.executable, "-m", "simulacra_site", "up", "--port", str(port)]
            with serving(command, port=port, folder=Path(scratch), environment=os.environ) as url:
                missed = measure(url, known, options)
    print(f"\n{os.cpu_count()} cores, with a load of {os.getloadavg()[1]:.1f} over the last five minutes.")
    if missed:
        sys.exit(f"Not within {TARGET_SECONDS} s: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
