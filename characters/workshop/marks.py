"""A reviewer's decisions and edits: kept as they are typed, then merged into a revision passage by passage."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from random import Random

from django.db import transaction

from characters.workshop import shapes
from characters.workshop.drawing import draw_traits
from characters.workshop.models import Comment, Mark, Revision, Stage
from characters.workshop.passages import (
    Passage,
    by_id,
    differ,
    new_id,
    put_back,
    replaced,
    sources_of,
    with_text,
)
from characters.workshop.shapes import DRAWN, PROSE, Kind
from characters.workshop.stages import Material, add_revision, lock, lock_for_editing
from simulacra_site.accounts.models import User
from simulacra_site.drafts import both
from simulacra_site.errors import UserError
from simulacra_site.text import clean_text, whole_number

# Marks that belong to no passage: one being added, and the note on the stage as a whole.
NEW, WHOLE = "new", "whole"
SOURCES = "paragraphs"
CHANGING = (Mark.Decision.EDIT, Mark.Decision.REJECT)


@dataclass(frozen=True)
class Entry:
    """What the page holds for one passage."""

    decision: str = ""
    typed: Mapping[str, str] = field(default_factory=dict)
    instruction: str = ""
    comment: str = ""
    # The digest of the mark that the page takes to be stored, if it says.
    known: str | None = None


def marks_of(stage: Stage, user: User) -> dict[str, Mark]:
    marks = stage.marks.filter(user=user).prefetch_related("seen", "baseline").order_by("pk")
    return {mark.passage: mark for mark in marks}


def accepted_by(user: User, revision: Revision) -> set[str]:
    """The passages that this person has marked as accepted, as they now read."""
    now, marks = by_id(revision.passages), marks_of(revision.stage, user)
    accepted = (key for key, mark in marks.items() if mark.decision == Mark.Decision.ACCEPT and key in now)
    return {key for key in accepted if not differ(as_seen(marks[key]), now[key])}


def changed_elsewhere(stage: Stage, user: User, shown: Mapping[str, str]) -> set[str]:
    """Of the marks that a page showed, by digest, those that the same person has since changed in another tab."""
    marks = marks_of(stage, user)
    return {key for key, digest in shown.items() if key in marks and marks[key].digest != digest}


def blank_passage(kind: Kind) -> Passage:
    fields = {each.name: each.choices[0][0] if each.choices else "" for each in shapes.FIELDS[kind]}
    return Passage(id=NEW, fields={"title": "", **fields} if kind in PROSE else fields)


def as_seen(mark: Mark) -> Passage | None:
    return by_id(mark.seen.passages).get(mark.passage)


def _in_baseline(mark: Mark) -> Passage | None:
    return by_id(mark.baseline.passages).get(mark.passage) if mark.baseline else None


def last_holding(mark: Mark) -> Revision | None:
    """The revision in which the reviewer last saw the passage."""
    return mark.seen if as_seen(mark) else mark.baseline if _in_baseline(mark) else None


def starting_point(kind: Kind, mark: Mark) -> Passage:
    """What the edit box held before anything was typed."""
    return as_seen(mark) or _in_baseline(mark) or blank_passage(kind).but(id=mark.passage)


@transaction.atomic
def keep_marks(
    *, seen: Revision, baseline: Revision | None, user: User, entries: Mapping[str, Entry], may_join: bool = True
) -> set[str]:
    """Never refused, whatever has become of the stage: nothing that was typed is lost.

    Returns the entries that would have written over words from another tab. Their marks now hold both texts, or,
    unless `may_join`, are as they were.
    """
    stage, typed_twice = lock(seen.stage), set()
    earlier, shown = marks_of(stage, user), by_id(seen.passages)
    approved = by_id(baseline.passages if baseline else [])
    known = {*shown, *earlier, *approved, WHOLE}
    for key, entry in entries.items():
        if key not in known and (key != NEW or stage.part in DRAWN):
            continue
        mark = earlier.get(key) or Mark(stage=stage, user=user, passage=key, seen=seen)
        elsewhere = copy(mark) if mark.pk and entry.known not in (None, mark.digest) else None
        # A clash with a colleague's change stands until the reviewer decides on it.
        if entry.decision or not (mark.decision in CHANGING and differ(as_seen(mark), shown.get(key))):
            # A passage that a colleague removed from under an edit is found again where it last stood.
            last_held = None if key in shown or key in approved else last_holding(mark)
            mark.decision, mark.seen, mark.baseline = entry.decision, seen, last_held or baseline
        mark.instruction, mark.comment = clean_text(entry.instruction), clean_text(entry.comment)
        mark.typed = _really_typed(stage.part, mark, entry) if key != WHOLE else {}
        if elsewhere and _join(stage.part, mark, elsewhere):
            typed_twice.add(key)
            if not may_join:
                continue
        if key == NEW:
            mark.decision = Mark.Decision.EDIT if mark.typed else ""
        if mark.decision or mark.typed or mark.instruction or mark.comment:
            mark.save()
        elif mark.pk:
            mark.delete()
    return typed_twice


def _join(kind: Kind, mark: Mark, other: Mark) -> bool:
    """Adds to `mark` whatever words only `other` holds. True if there were any."""
    before, chosen = mark.digest, {each.name for each in shapes.FIELDS.get(kind, ()) if each.choices}
    for name, text in other.typed.items():
        if name not in chosen or name not in mark.typed:
            separator = " " if name in ("title", SOURCES) else "\n\n"
            mark.typed[name] = both(text, mark.typed.get(name, ""), separator=separator)
    mark.instruction, mark.comment = both(other.instruction, mark.instruction), both(other.comment, mark.comment)
    return mark.digest != before


def _really_typed(kind: Kind, mark: Mark, entry: Entry) -> dict[str, str]:
    start = {SOURCES: "", **starting_point(kind, mark).fields}
    typed = {name: clean_text(text) for name, text in entry.typed.items() if name in start}
    return {name: text for name, text in typed.items() if text.strip() != start[name].strip()}


def outcome_of(kind: Kind, mark: Mark, story: Sequence[Passage]) -> list[Passage]:
    """What the marked passage would become: nothing, one passage, or several paragraphs."""
    if mark.decision == Mark.Decision.REJECT:
        before = _in_baseline(mark)
        if before and differ(before, as_seen(mark)):
            return [before]
        return [starting_point(kind, mark)] if kind in DRAWN else []
    typed = {name: text.strip() for name, text in mark.typed.items()}
    numbers = typed.pop(SOURCES, "").replace(",", " ").split()
    start = starting_point(kind, mark)
    edited = start.with_fields(**typed).but(id=new_id() if start.id == NEW else start.id, problem="", edited=True)
    if kind in PROSE:
        return with_text(edited, edited.text) if edited.text else []
    if kind in DRAWN:
        return [edited]
    if not all(1 <= (whole_number(number) or 0) <= len(story) for number in numbers):
        raise UserError(f"Give its paragraphs as numbers from 1 to {len(story)}, such as 4, 5.")
    sources = [story[int(number) - 1] for number in numbers] or [each for each in story if each.id in edited.sources]
    return [edited.but(sources=sources_of(sources))]


def changes_anything(kind: Kind, mark: Mark, current: Revision, story: Sequence[Passage]) -> bool:
    """False too for a mark that has been carried out already, as when a form arrives twice."""
    if mark.decision not in CHANGING or (mark.decision == Mark.Decision.EDIT and not mark.typed and as_seen(mark)):
        return False
    outcome, now = outcome_of(kind, mark, story), by_id(current.passages)
    if mark.passage != NEW:
        if differ(outcome[0] if outcome else None, now.get(mark.passage)):
            return True
        outcome = outcome[1:]
    return any(all(differ(each, other) for other in current.passages) for each in outcome)


def clashes(kind: Kind, mark: Mark, current: Revision, story: Sequence[Passage]) -> bool:
    """Whether carrying it out would overwrite a change that its reviewer has not seen."""
    has_moved = differ(as_seen(mark), by_id(current.passages).get(mark.passage))
    return has_moved and changes_anything(kind, mark, current, story)


def fault_of(kind: Kind, mark: Mark, story: Sequence[Passage]) -> str:
    if mark.decision != Mark.Decision.EDIT or not mark.typed:
        return ""
    try:
        return next(filter(None, (shapes.fault_in(kind, each) for each in outcome_of(kind, mark, story))), "")
    except UserError as error:
        return str(error)


@transaction.atomic
def save_marks(*, stage: Stage, user: User) -> Revision:
    """Post the reviewer's comments and carry out their edits and rejections. Returns the current revision."""
    stage = lock_for_editing(stage)
    current, kind = stage.current_revision, stage.part
    assert current
    marks, story = list(marks_of(stage, user).values()), Material(current)[Kind.STORY]
    passages = current.passages
    for mark in marks:
        if fault := fault_of(kind, mark, story):
            raise UserError(f"One of your edits cannot be saved yet. {fault} What you typed is kept below.")
        if clashes(kind, mark, current, story):
            raise UserError("A passage changed while you were working on it. Both texts are below: choose one.")
        if changes_anything(kind, mark, current, story):
            passages = _carry_out(passages, mark, outcome_of(kind, mark, story))
    commented = [mark for mark in marks if mark.comment.strip() and mark.passage != WHOLE]
    for mark in commented:
        Comment.objects.get_or_create(revision=mark.seen, passage=mark.passage, author=user, text=mark.comment.strip())
    stage.marks.filter(pk__in=[mark.pk for mark in commented]).update(comment="")
    stage.marks.filter(user=user, decision__in=CHANGING).delete()
    if passages == current.passages:
        return current
    return add_revision(stage, _with_fitting_traits(stage, passages), Revision.Origin.EDITED, author=user)


def _carry_out(passages: list[Passage], mark: Mark, outcome: list[Passage]) -> list[Passage]:
    if mark.passage in by_id(passages):
        return replaced(passages, {mark.passage: outcome})
    if mark.passage == NEW:
        return [*passages, *outcome]
    return put_back(passages, outcome, as_in=(last_holding(mark) or mark.seen).passages)


def _with_fitting_traits(stage: Stage, passages: list[Passage]) -> list[Passage]:
    assert stage.current_revision
    if stage.kind != Kind.PROFILE:
        return passages
    was, now = shapes.read_facts(stage.current_revision.passages), shapes.read_facts(passages)
    # Traits that had no ranking were not drawn: someone wrote them.
    if was["ranking"] in (None, now["ranking"]) or was["traits"] != now["traits"] or not now["ranking"]:
        return passages
    traits = draw_traits(stage.draft.pool_version.pools, now["ranking"], Random(f"{stage.draft.seed} {now['ranking']}"))
    return replaced(passages, {"traits": [Passage(id="traits", fields={"text": "\n".join(traits)})]})
