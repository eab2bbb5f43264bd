"""The invariants. Rows are read with plain SQL, so that the checks share no code with what they check."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from benchmarks.faults.endpoint import Payment
from benchmarks.faults.people import Person
from benchmarks.faults.stack import Stack

# A call is in flight until its reply is in the ledger, which the endpoint cannot see. This long is allowed for that.
WRITING_SECONDS = 2.0

# For each kind of work: the key and the value of every row that a person was told is stored.
STORED = {
    "characters": """
        SELECT review.note, review.verdict FROM workshop_review review
        JOIN workshop_revision revision ON revision.id = review.revision_id
        JOIN workshop_stage stage ON stage.id = revision.stage_id WHERE stage.draft_id = %s""",
    "studies": """
        SELECT task.id::text, task.score, task.text FROM judging_task task
        JOIN judging_judge judge ON judge.id = task.judge_id WHERE judge.study_id = %s AND task.done_at IS NOT NULL""",
    "interviews": """
        SELECT turn.id::text, turn.answer FROM sittings_turn turn
        JOIN sittings_sitting sitting ON sitting.id = turn.sitting_id
        WHERE sitting.participant_id = %s AND turn.state = 'answered'""",
}
# What must come out as in the undisturbed run, row for row.
RESULTS = {
    "characters": {
        "sealed versions": "SELECT number, data::text FROM characters_characterversion WHERE character_id = %s",
        "revisions": """
            SELECT stage.kind, revision.number, revision.origin, revision.problems::text,
                (SELECT count(*) FROM workshop_review WHERE revision_id = revision.id)
            FROM workshop_revision revision JOIN workshop_stage stage ON stage.id = revision.stage_id
            WHERE stage.draft_id = %s""",
    },
    "runs": {
        "runs of its name": """
            SELECT name FROM experiments_run WHERE name = (SELECT name FROM experiments_run WHERE id = %s)""",
        "responses": """
            SELECT item.subject_name, item.key, condition.label, trial.repetition, response.outcome, response.text,
                response.answer::text, response.trace::text, response.degraded, score.value
            FROM experiments_trial trial JOIN experiments_item item ON item.id = trial.item_id
            JOIN experiments_condition condition ON condition.id = trial.condition_id
            JOIN experiments_response response ON response.trial_id = trial.id
            LEFT JOIN experiments_score score ON score.response_id = trial.id WHERE item.run_id = %s""",
    },
    "studies": {
        # Attention checks and hidden repeats are drawn without a seed, on purpose.
        "ratings": """
            SELECT judge.name, task.kind, packet.content::text, task.score, task.text, task.set_aside
            FROM judging_task task JOIN judging_judge judge ON judge.id = task.judge_id
            JOIN judging_packet packet ON packet.id = task.packet_id
            WHERE judge.study_id = %s AND packet.purpose = 'real'""",
        "corrections": """
            SELECT correction.score FROM judging_correction correction
            JOIN judging_task task ON task.id = correction.task_id
            JOIN judging_judge judge ON judge.id = task.judge_id WHERE judge.study_id = %s""",
    },
    "interviews": {
        "exchanges of the transcript": """
            SELECT number, exchange->>'question', exchange->>'answer'
            FROM interviews_transcript, jsonb_array_elements(exchanges) exchange WHERE participant_id = %s""",
    },
}
# Nobody is kept waiting for a model that is away: the script goes on, and the transcript says that it did.
_UNASKED = """
    SELECT replace(turn.answer, 'scripted', 'followed') FROM sittings_mishap mishap
    JOIN sittings_turn turn ON turn.id = mishap.turn_id
    WHERE mishap.step = 'decide' AND NOT turn.is_follow_up"""
_MISCOUNTED = """
    SELECT title FROM jobs_job job WHERE status = 'finished' AND (
        (done, total) <> (SELECT count(*) FILTER (WHERE status = 'done'), count(*) FROM jobs_item WHERE job_id = job.id)
        OR cost <> (SELECT coalesce(sum(cost), 0) FROM llm_call WHERE job_id = job.id) OR budget_used > budget)"""

Results = dict[tuple[str, int, str], Counter[tuple[Any, ...]]]


@dataclass(frozen=True)
class Violation:
    invariant: str
    detail: str


@dataclass
class Fault:
    kind: str
    struck: float
    # Calls in flight at any moment up to this one may have been lost to it.
    exposed_until: float = 0
    services_seconds: float = 0
    work_seconds: float = 0
    load: float = 0
    calls_repeated: int = 0
    most_in_flight: int = 0
    waited_for: list[str] = field(default_factory=list)


def results_of(stack: Stack, people: Sequence[Person]) -> Results:
    return {
        (person.work, number, what): Counter(stack.sql(query, person.ids[number]))
        for person in people
        for number in person.finished
        for what, query in RESULTS[person.work].items()
    }


def unasked_follow_ups(stack: Stack) -> set[str]:
    return {answer for (answer,) in stack.sql(_UNASKED)}


def check_acknowledged(stack: Stack, people: Sequence[Person]) -> Iterator[Violation]:
    for person in people:
        yield from (Violation("lost", complaint) for complaint in person.complaints)
        for number, acknowledged in person.acknowledged.items():
            stored = defaultdict(list)
            for key, *value in stack.sql(STORED[person.work], person.ids[number]) if acknowledged else ():
                stored[key].append(value[0] if len(value) == 1 else tuple(value))
            for key, value in acknowledged.items():
                if value not in stored[key]:
                    yield Violation("lost", f"{person.work} {number}: {key} was {value!r}, and is {stored[key]!r}.")
                elif len(stored[key]) > 1:
                    yield Violation("doubled", f"{person.work} {number}: {key} is stored {len(stored[key])} times.")
    for (title,) in stack.sql(_MISCOUNTED):
        yield Violation("different", f"The totals of “{title}” are not those of its items and its ledger.")


def check_results(found: Results, undisturbed: Results, unasked: set[str]) -> Iterator[Violation]:
    for (work, number, what), rows in found.items():
        if (expected := undisturbed.get((work, number, what))) is None:
            yield Violation("different", f"{work} {number} was not finished by the undisturbed stack.")
            continue
        missing = [row for row in expected - rows if not (work == "interviews" and row[-1] in unasked)]
        doubled = [row for row in rows - expected if row in expected]
        strange = [row for row in rows - expected if row not in expected]
        for invariant, wrong in (("different" if strange else "lost", missing), ("doubled", doubled)):
            if wrong:
                yield Violation(invariant, f"{work} {number}, {len(wrong)} {what}, such as {wrong[0]!r:.300}")
        if strange:
            yield Violation("different", f"{work} {number} has {len(strange)} other {what}: {strange[0]!r:.300}")


def check_payments(
    payments: Sequence[Payment], undisturbed: Sequence[Payment], faults: Sequence[Fault]
) -> Iterator[Violation]:
    """Each repeat is put down to a fault that met the earlier try in flight, and a fault excuses a call once."""
    needed = Counter(payment.call for payment in undisturbed)
    by_call = defaultdict(list)
    for payment in payments:
        by_call[payment.call].append(payment)
    for fault in faults:
        fault.calls_repeated = 0
    for call, tries in by_call.items():
        repeats, unused = len(tries) - max(needed[call], 1), list(faults)
        for earlier in tries[:-1]:
            if repeats <= 0:
                break
            if fault := next((each for each in unused if _was_in_flight(earlier, each)), None):
                fault.calls_repeated += 1
                unused.remove(fault)
                repeats -= 1
        if repeats > 0:
            yield Violation("paid", f"Call {call} was paid for {len(tries)} times{_when(tries, faults)}.")
    for fault in faults:
        if fault.calls_repeated > fault.most_in_flight:
            said = f"{fault.calls_repeated} calls were paid for again, and {fault.most_in_flight} can be in flight"
            yield Violation("paid", f"After “{fault.kind}”, {said}.")


def _was_in_flight(payment: Payment, fault: Fault) -> bool:
    return payment.began <= fault.exposed_until and payment.ended + WRITING_SECONDS >= fault.struck


def _when(tries: Sequence[Payment], faults: Sequence[Fault]) -> str:
    for fault in reversed(faults):
        if fault.struck <= tries[-1].began:
            spans = (f"{each.began - fault.struck:.1f} to {each.ended - fault.struck:.1f}" for each in tries)
            return f", at {' and '.join(spans)} s from “{fault.kind}”"
    return ""
