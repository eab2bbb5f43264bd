"""Workers on several hosts share a run, a rate limit and themselves: `python -m benchmarks.hosts`.

Each host is a network namespace with a workspace folder of its own, and reaches PostgreSQL, Redis and the endpoint over
TCP. The endpoint takes a second to answer and a worker keeps 32 calls in flight, so latency is the limit. It needs
Linux, root, `ip` and `socat`, and leaves the machine's own network alone.
"""

import argparse
import bisect
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from benchmarks.endpoint import Endpoint, endpoint
from benchmarks.running import Questions, finish, use_model_at, workers
from benchmarks.scratch import scratch_project
from simulacra_site.workspace import DATABASE_NAME, DATABASE_PORT

HUB, HOSTS, EACH, LATENCY = "10.77.0.1", 4, 32, 1.0
A_MINUTE, AT_ONCE = 600, 40


def ip(command: str) -> None:
    subprocess.run(["ip", *command.split()], check=True)


@contextmanager
def network(name: str) -> Iterator[None]:
    """A hub of that name, and hosts named after it."""
    with ExitStack() as stack:
        for space in [name, *(f"{name}-{number}" for number in range(HOSTS))]:
            ip(f"netns add {space}")
            stack.callback(ip, f"netns delete {space}")
            ip(f"-n {space} link set lo up")
        ip(f"-n {name} link add hub up type bridge")
        ip(f"-n {name} address add {HUB}/24 dev hub")
        for number in range(HOSTS):
            ip(f"-n {name} link add to{number} up master hub type veth peer name eth0 netns {name}-{number}")
            ip(f"-n {name}-{number} address add 10.77.0.{10 + number}/24 dev eth0")
            ip(f"-n {name}-{number} link set eth0 up")
        yield


@contextmanager
def stores_over_tcp(workspace: Any) -> Iterator[dict[str, str]]:
    """The embedded servers listen only on sockets in a folder."""
    with ExitStack() as stack:
        for port, socket in ((5432, f".s.PGSQL.{DATABASE_PORT}"), (6379, "redis.sock")):
            listening = f"TCP-LISTEN:{port},bind={HUB},fork,nodelay"
            stack.callback(subprocess.Popen(["socat", listening, f"UNIX:{workspace.sockets / socket}"]).terminate)
        yield {"DATABASE_URL": f"postgresql://{DATABASE_NAME}@{HUB}/{DATABASE_NAME}", "REDIS_URL": f"redis://{HUB}"}


def timed_run(questions: Questions, model: Endpoint, calls: int) -> tuple[float, dict[str, Any]]:
    ended = finish(questions.launch(calls, at_once=HOSTS * EACH))
    counts = model.counts()
    assert len(counts["times"]) == calls, "A call was made twice."
    return calls / (ended - counts["times"][0]), counts


def shares_of_two_runs(questions: Questions, calls: int) -> tuple[float, float]:
    """How long the later one waits for its first call, and its part of the calls while both go on."""
    early = questions.launch(calls, at_once=HOSTS * EACH)
    time.sleep(5)
    late = questions.launch(calls, at_once=HOSTS * EACH)
    launched = time.time()
    finish(early), finish(late)
    both = (late.job.ledger.earliest("created_at").created_at, early.job.finished_at)
    made = [run.job.ledger.filter(created_at__range=both).count() for run in (early, late)]
    return both[0].timestamp() - launched, made[1] / sum(made)


def measure(name: str, calls: int) -> None:
    with scratch_project() as (project, _), endpoint(LATENCY, HUB) as model:
        from django.conf import settings

        from simulacra_site.llm.defaults import default_chat_model

        use_model_at(model)
        questions, home = Questions(project), settings.WORKSPACE.home
        hosts = [f"ip netns exec {name}-{n} env SIMULACRA_HOME={home}/host-{n}".split() for n in range(HOSTS)]
        with stores_over_tcp(settings.WORKSPACE) as variables:
            variables |= {"SIMULACRA_WORKER_CONCURRENCY": str(EACH), "NO_PROXY": HUB, "no_proxy": HUB}
            with workers(hosts[:1], variables):
                alone, _ = timed_run(questions, model, calls)
                print(f"| | |\n|---|---|\n| One worker | {alone:.1f} calls a second |")
                with workers(hosts[1:], variables):
                    rate, counts = timed_run(questions, model, calls)
                    each = ", ".join(map(str, counts["hosts"].values()))
                    print(f"| Four workers | {rate:.1f}, {rate / alone:.2f} times one's. Calls by host: {each} |")
                    waited, part = shares_of_two_runs(questions, calls)
                    print(f"| A second run | starts after {waited:.1f} s, and then makes {part:.0%} of the calls |")
                    model.counts()
                    limited = default_chat_model().endpoint
                    limited.requests_per_minute, limited.calls_at_once = A_MINUTE, AT_ONCE
                    limited.save()
                    _, counts = timed_run(questions, model, A_MINUTE + 200)
    times = counts["times"]
    # The limit counts a call as it leaves, and the endpoint as it arrives.
    most = max(bisect.bisect(times, start + 59.5) - place for place, start in enumerate(times))
    print(f"| A limit of {A_MINUTE} a minute and {AT_ONCE} at once | the endpoint saw at most {most} in 59.5 s", end="")
    print(f" and {counts['most_at_once']} at once, from {len(counts['hosts'])} hosts |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=3000)
    parser.add_argument("--within", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.within:
        return measure(options.within, options.calls)
    with network(name := f"simulacra-{os.getpid()}"):
        again = [sys.executable, "-m", "benchmarks.hosts", *sys.argv[1:], "--within", name]
        sys.exit(subprocess.run(["ip", "netns", "exec", name, *again]).returncode)


if __name__ == "__main__":
    main()
