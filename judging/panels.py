"""Seating judges under the conflict rules: the draw before opening, and replacements after."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.db import transaction

from judging import key
from judging.acts import locked, log
from judging.conflicts import Conflict, find_conflicts
from judging.draw import draw_groups
from judging.models import Judge, Seat, Side, Study
from judging.notices import call_back
from judging.seats import give_tasks, remove_judge, take_seat
from simulacra_site.accounts.models import User
from simulacra_site.errors import UserError
from simulacra_site.text import counted


def active_judges(study: Study) -> list[Judge]:
    return list(study.judges.filter(left_at=None, is_shadow=False).select_related("link"))


def conflicts_of(study: Study, judges: Sequence[Judge] | None = None) -> list[Conflict]:
    judges = active_judges(study) if judges is None else judges
    return find_conflicts(study, judges, run_id=key.source_of(study).run_id)


def seated_conflicts(study: Study) -> list[Conflict]:
    """The unwaived conflicts that touch a seat which their judge holds."""
    conflicts, held = conflicts_of(study, list(study.judges.filter(is_shadow=False))), defaultdict(list)
    seats = Seat.objects.filter(judge__in={each.judge.pk for each in conflicts})
    for judge, case, side in seats.values_list("judge", "case", "side"):
        held[judge].append((case, side))
    return [each for each in conflicts if any(each.bars(case, side) for case, side in held[each.judge.pk])]


@transaction.atomic
def draw_panels(*, study: Study, by: User, seed: int | None = None, per_side: int | None = None) -> None:
    """The same pool, seed and conflicts always give the same panels."""
    current = locked(study, Study.Status.DRAFT)
    study.seed = current.seed if seed is None else seed
    study.per_side = current.per_side if per_side is None else per_side
    study.save(update_fields=["seed", "per_side"])
    Seat.objects.filter(case__study=study, is_shadow=False).delete()
    study.judges.filter(is_shadow=False).update(side="")

    rng = random.Random(study.seed)
    judges = active_judges(study)
    conflicts = conflicts_of(study, judges)
    barred = {(each.judge, each.case) for each in conflicts}
    sides = _split([judge for judge in judges if (judge, None) not in barred], conflicts, rng)
    cases, seats = list(study.cases.all()), []
    for side, people in sides.items():
        eligible = {
            case: [judge for judge in people if side == Side.READER or (judge, case) not in barred] for case in cases
        }
        for case, able in eligible.items():
            if len(able) < study.per_side:
                raise UserError(
                    f"{case} needs {study.per_side} {side}s, and the pool has {len(able)} who can be. "
                    f"Add judges{', or waive a conflict' if conflicts else ''}, and draw again."
                )
        for case, group in draw_groups(eligible, size=study.per_side, rng=rng).items():
            seats += [Seat(case=case, side=side, place=place, judge=judge) for place, judge in enumerate(group, 1)]
        Judge.objects.filter(pk__in={seat.judge_id for seat in seats if seat.side == side}).update(side=side)
    Seat.objects.bulk_create(seats)
    log(study, "panels drawn", by=by, detail=f"Seed {study.seed}, {study.per_side} a side")


def _split(judges: list[Judge], conflicts: list[Conflict], rng: random.Random) -> dict[str, list[Judge]]:
    """Wishes first. Of the rest, those who know the most characters become readers, until the sides are level."""
    known = Counter(each.judge for each in conflicts)
    observers = [judge for judge in judges if judge.wanted_side == Side.OBSERVER]
    readers = [judge for judge in judges if judge.wanted_side == Side.READER]
    free = sorted((judge for judge in judges if not judge.wanted_side), key=lambda each: (-known[each], rng.random()))
    short = max(0, (len(judges) + 1) // 2 - len(readers))
    return {Side.OBSERVER: observers + free[short:], Side.READER: readers + free[:short]}


@transaction.atomic
def fill_seats(*, study: Study, by: User, judge: Judge | None = None, only: Sequence[UUID] | None = None) -> int:
    """Give empty seats to this judge, or else to whoever in the pool has the least to do. Says how many were filled."""
    study = locked(study, Study.Status.OPEN)
    pool = [each for each in active_judges(study) if not each.excluded_at and judge in (None, each)]
    conflicts = conflicts_of(study, pool)
    seats = list(Seat.objects.filter(case__study=study, is_shadow=False).select_related("case").order_by("case", "pk"))
    load = Counter(seat.judge_id for seat in seats)
    panels = {(seat.case_id, seat.judge_id) for seat in seats}
    empty = [seat for seat in seats if seat.judge_id is None and (only is None or seat.pk in only)]
    filled = []
    for seat in empty:
        barred = {each.judge for each in conflicts if each.bars(seat.case_id, seat.side)}
        able = [
            each
            for each in pool
            if (each.side or each.wanted_side or seat.side) == seat.side
            and each not in barred
            and (seat.case_id, each.pk) not in panels
        ]
        if able:
            chosen = min(able, key=lambda each: (load[each.pk], each.number))
            take_seat(seat, chosen)
            load[chosen.pk] += 1
            panels.add((seat.case_id, chosen.pk))
            filled.append(seat)
    if empty and not filled:
        why = " ".join(map(str, conflicts[:3])) or "A judge keeps to one side, and holds one seat for a character."
        who = f"{judge} cannot" if judge else "Nobody in the pool can"
        raise UserError(f"{who} take the empty seats. {why} Add another judge, or waive the conflict.")
    if filled:
        give_tasks(study, filled)
        call_back(study, {seat.judge_id for seat in filled})
        names = ", ".join(sorted({str(seat.judge) for seat in filled}))
        log(study, "seats filled", by=by, detail=f"{counted(len(filled), 'seat')}: {names}")
    return len(filled)


@transaction.atomic
def replace_judge(*, judge: Judge, successor: Judge, reason: str, by: User) -> int:
    freed = remove_judge(judge=judge, reason=reason, by=by)
    return fill_seats(study=judge.study, by=by, judge=successor, only=freed)
