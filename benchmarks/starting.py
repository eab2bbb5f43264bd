"""How soon `simulacra --help` answers and a warm start serves pages: `python -m benchmarks.starting [--repeats N]`.

Each is set beside a baseline that takes turns with it, so that the machine's load falls on both. For `--help` that is
`django-admin help`. For a start it is an empty Django project under gunicorn, with no database, until it serves its
welcome page. Simulacra's time runs from the command, with everything stopped, until its sign-in link has been opened.
The workspace was made by a start that is not counted, and the default models are elsewhere, since pages never wait for
one. Memory is the resident size of each process once the workers are waiting for work.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx2
import psutil
from redis import Redis
from rq import Worker

from simulacra_site.local.ports import claimable_port, status_of
from simulacra_site.local.processes import PidFile
from simulacra_site.local.workers import workers_of
from simulacra_site.workspace import Workspace
from tests.fake_model import FakeModel
from tests.installs.check import model_variables, own_environment
from tests.local.commands import eventually

PROGRAMS = Path(sys.executable).parent
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def answer_seconds(program: str, argument: str) -> float:
    began = time.perf_counter()
    subprocess.run([PROGRAMS / program, argument], check=True, **QUIET)
    return time.perf_counter() - began


def empty_project_seconds(folder: Path) -> float:
    port, began = claimable_port(), time.perf_counter()
    with subprocess.Popen(
        [PROGRAMS / "gunicorn", f"--bind=127.0.0.1:{port}", "empty.wsgi"], cwd=folder, **QUIET
    ) as web:
        try:
            eventually(lambda: status_of(port, "/") == 200)
            return time.perf_counter() - began
        finally:
            web.terminate()


def start_seconds(then: Callable[[], None] = lambda: None) -> float:
    port, began = claimable_port(), time.perf_counter()
    command = [PROGRAMS / "simulacra", "up", f"--port={port}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as up:
        try:
            assert status_of(port, httpx2.URL(up.stdout.readline().strip()).path) == 200
            seconds = time.perf_counter() - began
            then()
            return seconds
        finally:
            up.terminate()


def resident_megabytes(workspace: Workspace) -> dict[str, float]:
    def largest(name: str) -> float:
        process: psutil.Process = PidFile.read(workspace.run / f"{name}.pid").process()
        return max(each.memory_info().rss for each in (process, *process.children(recursive=True))) / 1e6

    workers = workers_of(workspace)
    with Redis.from_url(workspace.redis_url) as redis:
        eventually(lambda: Worker.count(redis) == len(workers))
    return {"web server": largest("web"), "largest worker": max(largest(worker.name) for worker in workers)}


def row(name: str, target: float, pairs: list[tuple[float, float]]) -> str:
    ours, baseline = (sorted(each) for each in zip(*pairs, strict=True))
    ratio = statistics.median(own / other for own, other in pairs)
    return (
        f"| {name} | {target} s | {statistics.median(ours):.2f} s ({ours[0]:.2f} to {ours[-1]:.2f}) "
        f"| {statistics.median(baseline):.2f} s | {ratio:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    repeats, memory = range(parser.parse_args().repeats), {}
    with tempfile.TemporaryDirectory() as name:
        environment = own_environment(SIMULACRA_HOME=Path(name, "home"), **model_variables(FakeModel()))
        os.environ.clear()
        os.environ.update(environment)
        subprocess.run([PROGRAMS / "django-admin", "startproject", "empty", name], check=True)
        start_seconds(then=lambda: memory.update(resident_megabytes(Workspace.from_environment())))
        helps = [(answer_seconds("simulacra", "--help"), answer_seconds("django-admin", "help")) for _ in repeats]
        starts = [(start_seconds(), empty_project_seconds(Path(name))) for _ in repeats]
    print("| | Target | Median (range) | Baseline | Ratio |\n|---|---|---|---|---|")
    print(row("`simulacra --help`", 0.3, helps), row("A warm start, to the first page", 6, starts), sep="\n")
    print("\nAt rest: " + ", ".join(f"{process} {size:.0f} MB" for process, size in memory.items()) + ".")


if __name__ == "__main__":
    main()
