"""Who is done, idle or holding others up. It shows no score, and reads nothing of the key."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Count, Max, Min, Q
from django.utils import timezone

from judging.models import Judge, Kind, Seat, Study, Task
from judging.quality import Quality, quality_of
from simulacra_site.stats.grouping import grouped

IDLE_AFTER = timedelta(hours=48)
_TONES = {"Done": "good", "Working": "active", "Idle": "warning", "Did not pass": "error", "On hold": "error"}


@dataclass(frozen=True)
class Standing:
    judge: Judge
    state: str
    done: int
    to_do: int
    expects_more: bool
    last_active: datetime | None
    holds_up: list[Judge]
    quality: Quality

    @property
    def tone(self) -> str:
        return _TONES.get(self.state, "")


@dataclass(frozen=True)
class Board:
    standings: list[Standing]
    empty_seats: list[Seat]

    @property
    def is_finished(self) -> bool:
        people = [each for each in self.standings if not each.judge.is_shadow]
        return not self.empty_seats and not any(each.to_do or each.expects_more for each in people)


def board_of(study: Study, *, on_hold: frozenset[UUID] = frozenset()) -> Board:
    judges = {judge.pk: judge for judge in study.judges.select_related("link")}
    in_study = Seat.objects.filter(case__study=study)
    wanted = ("case_id", "judge_id", "side", "is_shadow", "handed_in_at", "attempts_left", "qualified_at")
    seats = list(in_study.values_list(*wanted, named=True))
    tasks = Task.objects.filter(judge__in=list(judges), set_aside=False).values("judge")
    totals = tasks.annotate(
        done=Count("done_at"),
        to_do=Count("kind", Q(done_at=None)),
        last=Max("done_at"),
        # Guesses are there from the start, but are no work until all else has come and is done.
        work_since=Min("created_at", filter=Q(done_at=None) & ~Q(kind=Kind.GUESS)),
    )
    counts = {row["judge"]: (row["done"], row["to_do"], row["last"]) for row in totals}
    work_since = {row["judge"]: row["work_since"] for row in totals}
    quality = quality_of(study)

    panels = grouped(seats, lambda seat: seat.case_id)
    expecting, held_up = set(), defaultdict(set)
    for writer in (seat for seat in seats if not seat.handed_in_at and not seat.is_shadow):
        for scorer in panels[writer.case_id]:
            if scorer.side == writer.side or scorer.judge_id is None:
                continue
            expecting.add(scorer.judge_id)
            # Only someone who has run out of work is held up.
            if not work_since.get(scorer.judge_id) and not scorer.is_shadow:
                held_up[writer.judge_id].add(judges[scorer.judge_id])
    failed = [seat for seat in seats if seat.judge_id and not seat.attempts_left and not seat.qualified_at]

    standings = []
    for judge in judges.values():
        done, to_do, last = counts.get(judge.pk, (0, 0, None))
        last = last or judge.practised_at or judge.consented_at
        if judge.left_at:
            state = "Left"
        elif judge.pk in on_hold:
            state = "On hold"
        elif any(seat.judge_id == judge.pk for seat in failed):
            state = "Did not pass"
        elif judge.pk in expecting and not work_since.get(judge.pk):
            state = "Waiting"
        else:
            state = _state(done, to_do, last, work_since.get(judge.pk))
        holds_up = sorted(held_up[judge.pk], key=lambda each: each.number)
        own_quality = quality.get(judge.pk, Quality())
        standings.append(Standing(judge, state, done, to_do, judge.pk in expecting, last, holds_up, own_quality))
    empty = in_study.filter(judge=None, is_shadow=False).select_related("case")
    return Board(standings, list(empty.order_by("case__name", "side", "place")))


def _state(done: int, to_do: int, last_active: datetime | None, work_since: datetime | None) -> str:
    if not to_do:
        return "Done" if done else "Spare"
    if last_active is None:
        return "Not started"
    # Time spent waiting for colleagues is not idleness.
    return "Idle" if timezone.now() - max(last_active, work_since or last_active) > IDLE_AFTER else "Working"
