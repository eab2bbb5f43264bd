"""A trial's outcome as Markdown."""

import os
from collections import Counter
from collections.abc import Sequence
from statistics import median

from benchmarks.faults import audit
from benchmarks.faults.audit import Fault, Violation
from benchmarks.faults.strikes import KINDS
from benchmarks.faults.trial import RECOVERY_SECONDS, Trial

INVARIANTS = {
    "lost": "Nothing acknowledged is lost",
    "doubled": "Nothing is doubled",
    "different": "Results equal the undisturbed run's",
    "paid": "Only calls in flight were paid for twice",
    "help": "No job waits for a person",
    "slow": f"Work goes on within {RECOVERY_SECONDS} s",
    "stuck": "All work is finished, and no process is left",
}
ACKNOWLEDGED = {"characters": "reviews", "studies": "judges' submissions", "interviews": "interview answers"}


def by_kind(trial: Trial) -> str:
    lines = [
        "| Fault | Times | Services back, s | Then work goes on, s | Over 30 s | Calls in flight paid twice | Load |",
        "|---|--:|--:|--:|--:|--:|--:|",
    ]
    for name, kind in KINDS.items():
        if faults := [fault for fault in trial.faults if fault.kind == name]:
            lines.append(_row(kind.title, faults))
    lines += [_row("All", trial.faults)] if trial.faults else []
    lines += [
        "",
        f"Times are the median (and the longest). Load is the median one-minute average, on {os.cpu_count()} cores.",
    ]
    return "\n".join(lines + [f"Skipped “{KINDS[name].title}”: {why}" for name, why in trial.skipped.items()])


def _row(title: str, faults: Sequence[Fault]) -> str:
    times = ([fault.services_seconds for fault in faults], [fault.work_seconds for fault in faults])
    cells = [
        title,
        len(faults),
        *(f"{median(seconds):.1f} ({max(seconds):.1f})" for seconds in times),
        sum(fault.work_seconds > RECOVERY_SECONDS for fault in faults),
        sum(fault.calls_repeated for fault in faults),
        f"{median(fault.load for fault in faults):.1f}",
    ]
    return f"| {' | '.join(map(str, cells))} |"


def work_done(trial: Trial) -> Counter[str]:
    """On the stacks under faults, which must still be running."""
    done: Counter[str] = Counter()
    for site in trial.sites:
        for person in site.people:
            done[person.work] += len(person.finished)
            if person.work in ACKNOWLEDGED:
                done[f"{ACKNOWLEDGED[person.work]} acknowledged"] += sum(map(len, person.acknowledged.values()))
        done["responses"] += site.stack.sql("SELECT count(*) FROM experiments_response")[0][0]
        done["calls paid for"] += len(site.endpoint.payments)
        done["calls turned away"] += site.endpoint.turned_away
        done["forms sent again after an error or no reply"] += sum(person.resent for person in site.people)
        done["follow-ups not asked"] += len(audit.unasked_follow_ups(site.stack))
    return done


def verdict(violations: Sequence[Violation]) -> str:
    counts = Counter(each.invariant for each in violations)
    rows = [f"| {title} | {counts[name]} |" for name, title in INVARIANTS.items()]
    details = [f"- {each.invariant}: {each.detail}" for each in violations]
    return "\n".join(["| Invariant | Violations |", "|---|--:|", *rows, "", *details]).strip()
