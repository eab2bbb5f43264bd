"""Choice questions a second, beside a bare loop, Inspect AI and EDSL: `python -m benchmarks.throughput`.

Each puts the same questions, with the same personas, to a loopback endpoint with 200 ms of latency, 64 at once. Its
time runs from the first request that the endpoint sees until its results are stored. Simulacra uses one RQ worker,
which has done a short run before, as a worker usually has. It and the bare loop take turns, and the medians are given.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from benchmarks.endpoint import OPTIONS, Endpoint, endpoint
from benchmarks.judging_peers import installed
from benchmarks.running import QUESTIONS, Questions, finish, question, use_model_at, workers
from benchmarks.scratch import scratch_project

LATENCY, AT_ONCE = 0.2, 64
EDSL = ["edsl==1.0.9", "openai[aiohttp]"]
PEERS = {"inspect": ["inspect-ai==0.3.298", "openai"], "edsl": EDSL, "edsl-scenarios": EDSL}
BARE, OURS = "A bare AsyncOpenAI loop", "Simulacra"


@dataclass(frozen=True)
class Speed:
    rate: float
    cpu_ms: float
    most_at_once: int


def speed_of(counts: dict[str, Any], *, calls: int, ended: float, cpu: float) -> Speed:
    assert len(counts["times"]) == calls, f"{len(counts['times']):,} calls were made for {calls:,} questions."
    return Speed(calls / (ended - counts["times"][0]), 1000 * cpu / calls, counts["most_at_once"])


def time_peer(name: str, python: Path | str, model: Endpoint, personas: list[str]) -> Speed:
    questions = [question(number) for number in range(QUESTIONS)]
    task = {"url": model.url, "personas": personas, "questions": questions, "options": OPTIONS, "at_once": AT_ONCE}
    with tempfile.TemporaryDirectory() as home:
        # No key and no proxy, and whatever EDSL would tell its makers stays on loopback.
        variables = {"HOME": home, "PATH": os.defpath}
        variables |= {"OPENAI_COMPATIBLE_BASE_URL": model.url, "EXPECTED_PARROT_URL": model.url.replace(":", "s:", 1)}
        command = [python, "-P", Path(__file__).with_name("throughput_peers.py"), name]
        printed = subprocess.check_output(command, input=json.dumps(task), text=True, env=variables, cwd=home)
    said, calls = json.loads(printed.splitlines()[-1]), len(personas) * QUESTIONS
    assert said["answered"] == calls, f"{name} read {said['answered']:,} answers of {calls:,}."
    return speed_of(model.counts(), calls=calls, ended=said["ended"], cpu=said["cpu"])


def time_ours(questions: Questions, model: Endpoint, worker: psutil.Process, calls: int) -> tuple[Speed, Any]:
    cpu, started = sum(worker.cpu_times()[:2]), time.time()
    run = questions.launch(calls, at_once=AT_ONCE)
    ended, counts = finish(run), model.counts()
    print(f"Launching {calls:,} trials took {counts['times'][0] - started:.1f} s.", file=sys.stderr)
    return speed_of(counts, calls=calls, ended=ended, cpu=sum(worker.cpu_times()[:2]) - cpu), run


def personas_in(run: Any) -> list[str]:
    from simulacra_site.llm.ledger import with_prompts

    return list(dict.fromkeys(messages[0]["content"] for _, messages in with_prompts(run.job.ledger.all())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--peers-folder", type=Path, default=Path(tempfile.gettempdir(), "simulacra-peers"))
    options = parser.parse_args()
    options.peers_folder.mkdir(exist_ok=True)
    speeds: dict[str, list[Speed]] = {OURS: [], BARE: []}
    with scratch_project() as (project, _), endpoint(LATENCY) as model:
        use_model_at(model)
        questions = Questions(project)
        with workers() as [worker]:
            time_ours(questions, model, psutil.Process(worker.pid), QUESTIONS)
            for _ in range(options.rounds):
                speed, run = time_ours(questions, model, psutil.Process(worker.pid), options.calls)
                personas = personas_in(run)
                speeds[OURS].append(speed)
                speeds[BARE].append(time_peer("bare", sys.executable, model, personas))
        for name in options.peers:
            requirement, *more = PEERS[name]
            python = installed(requirement, options.peers_folder, *more) / "python"
            speeds[f"{name} {requirement.partition('==')[2]}"] = [time_peer(name, python, model, personas)]
    ours = statistics.median(each.rate for each in speeds[OURS])
    print("| | Calls a second | Simulacra's rate over it | CPU a call | Most at once |\n|---|---|---|---|---|")
    for name, found in speeds.items():
        rate, cpu = (statistics.median(getattr(each, part) for each in found) for part in ("rate", "cpu_ms"))
        every = f" ({', '.join(f'{each.rate:.0f}' for each in found)})" if len(found) > 1 else ""
        print(f"| {name} | {rate:.0f}{every} | {ours / rate:.2f} | {cpu:.1f} ms | {found[0].most_at_once} |")
    print(f"\n{os.cpu_count()} cores, with a load of {os.getloadavg()[1]:.1f} over the last five minutes.")


if __name__ == "__main__":
    main()
