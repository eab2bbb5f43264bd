"""The fault harness at its smallest, on real stacks; and proof that its checks can fail."""

import shutil
import tempfile
import time
from pathlib import Path

import pytest

from benchmarks.faults import tables
from benchmarks.faults.audit import Fault, check_payments
from benchmarks.faults.disk import Ballast, NoDisk
from benchmarks.faults.endpoint import Payment
from benchmarks.faults.trial import Settings, finished_trial

KINDS = ("worker", "web", "redis-emptied", "postgres-restarted", "disk-log", "drop")
PLANTS = [
    ("lost", "studies 1", "UPDATE judging_task SET score = NULL, done_at = NULL WHERE score = 2"),
    ("lost", "characters 1", "DELETE FROM workshop_review WHERE id = (SELECT id FROM workshop_review LIMIT 1)"),
    ("lost", "interviews 1", "UPDATE sittings_turn SET answer = '' WHERE position = 0"),
    ("different", "runs 1", "UPDATE experiments_score SET value = value + 1"),
    (
        "lost",
        "runs 1",
        "DELETE FROM experiments_score; DELETE FROM experiments_response",
    ),
    (
        "doubled",
        "characters 1",
        """INSERT INTO workshop_review (id, created_at, revision_id, reviewer_id, verdict, note, is_standing)
        SELECT gen_random_uuid(), now(), revision_id, gen_random_uuid(), verdict, note, false FROM workshop_review""",
    ),
    ("doubled", "interviews 1", "UPDATE interviews_transcript SET exchanges = exchanges || (exchanges -> 0)"),
    ("different", "totals", "UPDATE jobs_job SET cost = 2 * cost"),
]


def test_a_working_lab_loses_nothing_to_faults_and_the_audit_finds_what_is_planted():
    settings = Settings(faults=len(KINDS), seed=1, kinds=KINDS, outage_seconds=2, latency=0.5, is_small=True)
    folder = Path(tempfile.mkdtemp(prefix="simulacra-faults-")).resolve()

    with finished_trial(settings, folder) as trial:
        [site] = trial.sites
        assert trial.audit() == [], f"The logs are in {folder}."
        assert all(1 in person.finished for person in site.people), trial.troubles()
        assert tables.work_done(trial)["judges' submissions acknowledged"] > 40

        # Neither the append-only triggers nor the foreign keys stand in the way of this.
        site.stack.sql("SET session_replication_role = replica")
        for invariant, where, damage in PLANTS:
            site.stack.sql("BEGIN")
            site.stack.sql(damage)
            assert any(each.invariant == invariant and where in each.detail for each in trial.audit()), damage
            site.stack.sql("ROLLBACK")
        site.endpoint.payments += [Payment("planted", time.monotonic(), time.monotonic())] * 2
        assert [each.invariant for each in trial.audit()] == ["paid"]

    # How soon work goes on depends on the machine, so only the benchmark holds it to a time.
    assert [each for each in trial.troubles() if each.invariant != "slow"] == [], f"The logs are in {folder}."
    assert {fault.kind for fault in trial.faults} == set(KINDS) - set(trial.skipped)
    shutil.rmtree(folder)


@pytest.mark.parametrize(
    ("tries", "is_excused"),
    [
        ([(99, 101), (120, 121)], True),
        ([(90, 91), (120, 121)], False),
        ([(105, 106), (120, 121)], False),
        ([(99, 99.5), (99.6, 101), (120, 121)], False),
    ],
    ids=["in flight", "stored long before", "sent after the fault", "twice for one fault"],
)
def test_a_fault_excuses_one_repeat_of_a_call_that_it_met_in_flight(tries, is_excused):
    payments = [Payment("call", *times) for times in tries]
    fault = Fault("worker", struck=100, exposed_until=100.5, most_in_flight=8)

    assert (list(check_payments(payments, payments[:1], [fault])) == []) == is_excused


def test_a_long_fault_excuses_no_more_calls_than_can_be_in_flight():
    payments = [Payment(f"call {n}", at + n, at + n + 1) for at in (100, 200) for n in range(9)]

    [violation] = check_payments(payments, [], [Fault("disk", struck=100, exposed_until=120, most_in_flight=8)])

    assert "9 calls were paid for again" in violation.detail


def test_a_folder_that_is_not_a_small_disk_of_its_own_is_never_filled(tmp_path):
    with pytest.raises(NoDisk):
        Ballast(tmp_path)
