"""Signs of careless judging. They rest on how a judge scored, never on which method was scored."""

import math
from dataclasses import dataclass
from itertools import groupby
from uuid import UUID

from django.db import connection

from judging.models import Study

# Several times faster than people read.
FASTEST_WORDS_A_SECOND = 15
LEAST_SECONDS = 1.0
_FEWEST_TIMED = 5


@dataclass(frozen=True)
class Quality:
    scores: int = 0
    longest_run: int = 0
    timed: int = 0
    too_fast: int = 0
    checks: int = 0
    checks_failed: int = 0
    repeats: int = 0
    repeats_far: int = 0

    @property
    def warnings(self) -> list[str]:
        found = []
        # Long runs come by chance in long studies, so the bar rises with the number of scores.
        if self.longest_run >= max(10, math.log2(max(self.scores, 1)) + 6):
            found.append(f"Gave the same score {self.longest_run} times in a row.")
        if self.timed >= _FEWEST_TIMED and 4 * self.too_fast >= self.timed:
            found.append(f"Did {self.too_fast} of {self.timed} tasks faster than they can be read.")
        if self.checks_failed:
            found.append(f"Failed {self.checks_failed} of {self.checks} attention checks.")
        if self.repeats_far:
            found.append(f"Scored {self.repeats_far} of {self.repeats} hidden repeats over one point differently.")
        return found


def quality_of(study: Study) -> dict[UUID, Quality]:
    """By judge, for the people who have done a task."""
    people = list(study.judges.filter(model=None).values_list("pk", flat=True))
    with connection.cursor() as cursor:
        cursor.execute(
            """
            SELECT judge_id,
                array_agg(score ORDER BY done_at)
                    FILTER (WHERE kind IN ('fit', 'similarity') AND purpose <> 'check' AND NOT declined),
                count(seconds) FILTER (WHERE NOT declined),
                count(*) FILTER (WHERE NOT declined AND seconds < %(least)s + words / %(fastest)s),
                count(expected), count(*) FILTER (WHERE score <> expected),
                count(original + score), count(*) FILTER (WHERE abs(original - score) > 1)
            FROM (
                SELECT task.judge_id, task.kind, task.score, task.seconds, task.done_at, task.declined,
                    packet.purpose, packet.words, packet.expected,
                    CASE WHEN packet.repeat_of_id IS NOT NULL THEN (
                        SELECT score FROM judging_task WHERE judge_id = task.judge_id AND packet_id = repeat_of_id
                    ) END AS original
                FROM judging_task task JOIN judging_packet packet ON packet.id = task.packet_id
                WHERE task.judge_id = ANY(%(people)s) AND task.done_at IS NOT NULL
            ) done GROUP BY judge_id
            """,
            {"people": people, "least": LEAST_SECONDS, "fastest": float(FASTEST_WORDS_A_SECOND)},
        )
        return {judge: Quality(*_runs_in(scores or []), *figures) for judge, scores, *figures in cursor.fetchall()}


def _runs_in(scores: list[int]) -> tuple[int, int]:
    """How many there are, and the most in a row that are the same."""
    return len(scores), max((len(list(same)) for _, same in groupby(scores)), default=0)
