"""A worker's memory and time a call over one long run: `python -m benchmarks.endurance`.

One RQ worker puts 200,000 choice questions to a loopback endpoint with 200 ms of latency, 64 at once. The baseline is
the same worker's first 10,000 calls.
"""

import argparse
import time
from typing import Any

import psutil

from benchmarks.endpoint import endpoint
from benchmarks.running import Questions, cpu_of, finish, ledger_bytes_a_call, use_model_at, workers
from benchmarks.scratch import scratch_project


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=200_000)
    calls = parser.parse_args().calls
    marks = [calls // 20, calls // 4, calls // 2, 3 * calls // 4, calls]
    with scratch_project() as (project, _), endpoint(0.2) as model:
        use_model_at(model)
        run = Questions(project).launch(calls, at_once=64)
        [postgres] = [each for each in psutil.Process().children() if each.name() == "postgres"]
        with workers() as [started]:
            worker, readings, peak = psutil.Process(started.pid), list[tuple[float, ...]](), 0

            def watch(job: Any) -> None:
                nonlocal peak
                peak = max(peak, worker.memory_info().rss)
                if readings and job.done < marks[0]:
                    return
                readings.append((job.done, time.monotonic(), cpu_of(worker), cpu_of(postgres)))
                if len(readings) > 1:
                    done, *spent = (now - before for now, before in zip(readings[-1], readings[-2], strict=True))
                    each = " | ".join(f"{1000 * seconds / done:.2f} ms" for seconds in spent)
                    print(f"| {marks.pop(0):,} | {peak / 1e6:.0f} MB | {each} |", flush=True)
                    peak = 0

            print("| Up to call | Peak memory | Time a call | Worker's CPU | PostgreSQL's |\n|---|---|---|---|---|")
            finish(run, lambda job: watch(job) if marks else None, every=1)
        print(f"\nThe ledger takes {ledger_bytes_a_call():,.0f} bytes a call, indexes included.")


if __name__ == "__main__":
    main()
