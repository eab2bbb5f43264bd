"""Finding a judge's next task and submitting it. Nothing here needs a request, so a model can judge too."""

import json
from collections.abc import Collection, Mapping
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from judging.models import SCORING, WRITING, Correction, Draft, Flag, Judge, Kind, Packet, Seat, Study, Task
from judging.packets import hand_in, statements_in
from judging.prepared import Prepared, fields_of, stored
from judging.readiness import FIRST_READY, IS_OWN, IS_READY
from simulacra_site.drafts import DraftedElsewhere, to_store
from simulacra_site.errors import UserError
from simulacra_site.text import clean_text, counted

MOST_CHARACTERS = 5_000
LONGEST_DRAFT = 10 * MOST_CHARACTERS
MOST_STATEMENTS = 12
LONGEST_STATEMENT = 300
FEWEST_REACTION_WORDS = 5


class NotOpen(UserError):
    def __init__(self) -> None:
        super().__init__("This study is closed, or your part in it has ended, so nothing more can be saved.")


def next_task(judge: Judge) -> Task | None:
    return _task_in(_FIND_NEXT.rows(judge=judge.pk), judge)


_FIELDS = fields_of(Task)
_SELECT = f"""
    SELECT packet.case_id, packet.content, seat.qualified_at, coalesce(draft.text, ''), draft.created_at,
        (SELECT name FROM judging_case WHERE id = packet.case_id), {", ".join(f"task.{name}" for name in _FIELDS)}
    FROM judging_task task JOIN judging_packet packet ON packet.id = task.packet_id
    JOIN judging_seat seat ON seat.id = task.seat_id LEFT JOIN judging_draft draft ON draft.task_id = task.id
"""
_FIND = f"{_SELECT} WHERE task.id = %(task)s AND {IS_OWN}"
_FIND_READY = Prepared(f"{_FIND} AND (task.done_at IS NOT NULL OR {IS_READY})")
_FIND_NEXT = Prepared(f"{_SELECT} WHERE task.id = ({FIRST_READY})")


def find_task(judge: Judge, task_id: UUID) -> Task | None:
    """One of the judge's own that is ready or done. Its packet and draft come in the same query."""
    return _task_in(_FIND_READY.rows(judge=judge.pk, task=task_id), judge)


def _task_in(rows: list[tuple[Any, ...]], judge: Judge) -> Task | None:
    for case_id, content, qualified_at, draft_text, drafted_at, case_name, *own in rows:
        task = stored(Task, dict(zip(_FIELDS, own, strict=True)))
        task.judge, task.draft_text, task.drafted_at, task.case_name = judge, draft_text, drafted_at, case_name
        task.packet = stored(Packet, {"id": task.packet_id, "case_id": case_id, "content": json.loads(content)})
        task.seat = stored(Seat, {"id": task.seat_id, "case_id": case_id, "qualified_at": qualified_at})
        return task
    return None


def must_qualify(task: Task) -> bool:
    """People who read a story pass its test before their first task on it."""
    return task.kind in (Kind.REACT, Kind.FIT) and not task.judge.model_id and task.seat.qualified_at is None


def submit(
    *, task: Task, score: int | None = None, text: str = "", declined: bool = False, seconds: float | None = None
) -> None:
    """Store the judge's answer to a task from `find_task` or `next_task`. The same answer sent twice counts once."""
    study = task.judge.study
    text = clean_text(text).strip()
    score = None if declined or task.kind in WRITING else score
    if must_qualify(task):
        raise UserError("Read the life story and answer the questions on it first.")
    _check(study, task.kind, score, text, declined)
    answer = {"score": score, "text": text, "declined": declined}
    first = {**answer, "seconds": seconds, "now": timezone.now(), "task": task.pk, "study": study.pk}
    # Most submissions are this: one statement, under a lock that judges share.
    if task.kind not in WRITING and _STORE_FIRST.rows(**first):
        return
    with transaction.atomic():
        # One at a time, so that a seat is handed in exactly once, and to whoever sits opposite just then.
        if not _HOLD_OPEN.rows(study=study.pk):
            raise NotOpen
        if not (rows := _STORE_FIRST.rows(**first)):
            _correct(task, answer)
        elif task.kind in WRITING and rows[0][0]:
            hand_in(study, task.seat)


_HOLD_OPEN = Prepared("SELECT id FROM judging_study WHERE id = %(study)s AND status = 'open' FOR NO KEY UPDATE")
# No row unless this is the task's first answer. The row says whether the seat's other writing is all done.
_STORE_FIRST = Prepared("""
    WITH done AS (
        UPDATE judging_task
        SET done_at = %(now)s, seconds = %(seconds)s, score = %(score)s, text = %(text)s, declined = %(declined)s
        WHERE id = %(task)s AND done_at IS NULL AND NOT set_aside
        AND (SELECT status FROM judging_study WHERE id = %(study)s FOR SHARE) = 'open'
        RETURNING id, seat_id
    ), spent AS (DELETE FROM judging_draft WHERE task_id = (SELECT id FROM done))
    SELECT NOT EXISTS (
        SELECT FROM judging_task other WHERE other.seat_id = done.seat_id AND other.id <> done.id
        AND other.done_at IS NULL AND other.kind IN ('describe', 'react') AND NOT other.set_aside
    ) FROM done
""")


def _check(study: Study, kind: str, score: int | None, text: str, declined: bool) -> None:
    _refuse_long(text)
    if declined:
        return
    if kind == Kind.DESCRIBE:
        statements = statements_in(text)
        if not study.fewest_statements <= len(statements) <= MOST_STATEMENTS:
            raise UserError(
                f"Write from {study.fewest_statements} to {MOST_STATEMENTS} different statements, one on each line. "
                f"You have {len(statements)}."
            )
        for number, statement in enumerate(statements, 1):
            if len(statement) > LONGEST_STATEMENT:
                raise UserError(f"Statement {number} is over {LONGEST_STATEMENT} characters. Shorten or split it.")
    elif kind == Kind.REACT:
        # Some scripts put no spaces between words.
        if len(text.split()) < FEWEST_REACTION_WORDS and len(text) < 4 * FEWEST_REACTION_WORDS:
            raise UserError(f"Say what you would feel and do, in at least {counted(FEWEST_REACTION_WORDS, 'word')}.")
    elif score is None or not 1 <= score <= len(study.options(kind)):
        raise UserError(f"Choose one of the options, from 1 to {len(study.options(kind))}.")


def _refuse_long(text: str) -> None:
    if len(text) > MOST_CHARACTERS:
        raise UserError(f"That is {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}. Shorten it.")


def _correct(task: Task, answer: Mapping[str, object]) -> None:
    before = Task.objects.select_for_update(no_key=True).get(pk=task.pk)
    if all(getattr(before, name) == value for name, value in answer.items()):
        return
    if before.set_aside:
        raise NotOpen
    if task.kind not in SCORING:
        raise UserError("You have already submitted this one, and it cannot be changed. Go on to your next task.")
    Correction.objects.create(task=task, score=before.score, text=before.text)
    Task.objects.filter(pk=task.pk).update(**answer)


def save_draft(*, task: Task, text: str, known: Collection[str] = ()) -> str | None:
    """Returns what is stored (see `to_store`), or None for a task that is done.

    It takes more than `submit` does, so that someone who has written too much can still shorten it later.
    """
    if task.done_at:
        return None
    draft = Draft(task=task, text=_with_other_draft(task, text, known)[:LONGEST_DRAFT])
    Draft.objects.bulk_create([draft], update_conflicts=True, unique_fields=["task"], update_fields=["text"])
    return draft.text


def refuse_if_drafted_elsewhere(*, task: Task, text: str, known: Collection[str]) -> None:
    """Submitting would drop the words that the judge saved on another device."""
    if not task.done_at and _with_other_draft(task, text, known) != clean_text(text):
        raise DraftedElsewhere


def _with_other_draft(task: Task, text: str, known: Collection[str]) -> str:
    return to_store(task.draft_text, clean_text(text), known=[clean_text(each)[:LONGEST_DRAFT] for each in known])


def flag(*, task: Task, note: str) -> None:
    """Tell the researchers about an item. The judge still answers or declines it."""
    if not (note := clean_text(note).strip()):
        raise UserError("Say what is wrong with this item, so that the researchers can look into it.")
    _refuse_long(note)
    earlier, is_first = Flag.objects.get_or_create(task=task, defaults={"note": note})
    # A second note joins the first, unless it is the same one sent again.
    if not is_first and not f"\n\n{earlier.note}".endswith(f"\n\n{note}"):
        Flag.objects.filter(pk=earlier.pk).update(note=f"{earlier.note}\n\n{note}")
