"""What the review page shows one person: the passages that changed since they last approved, flags and comments."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from characters.workshop import shapes
from characters.workshop.diffs import Run, compare, last_words, shorten
from characters.workshop.flags import Notice, flags_on
from characters.workshop.marks import (
    CHANGING,
    NEW,
    as_seen,
    blank_passage,
    clashes,
    fault_of,
    last_holding,
    starting_point,
)
from characters.workshop.models import Comment, Mark, Review, Revision, Stage
from characters.workshop.passages import Field, Passage, by_id, differ, put_back
from characters.workshop.shapes import DRAWN, PROSE, Kind
from characters.workshop.stages import Material, faults_in
from simulacra_site.accounts.models import User


@dataclass(frozen=True)
class Span:
    status: str
    text: str
    is_flagged: bool = False


@dataclass(frozen=True)
class Cell:
    field: Field
    spans: list[Span]
    before: str
    now: str
    typed: str
    is_shortened: bool


@dataclass
class Row:
    id: str
    label: str
    # "first" on a first look; otherwise "same", "changed", "added" or "removed".
    change: str
    cells: list[Cell]
    mark: Mark | None = None
    decision: str = ""
    has_clash: bool = False
    fault: str = ""
    flags: Sequence[Notice] = ()
    comments: Sequence[Comment] = ()
    sources: Sequence[tuple[int, str]] = ()
    # How many unchanged passages were left out just before it, and how the last of them ends.
    skipped: int = 0
    lead_in: str = ""
    # Whether it has changed since this person sent the stage back or tried to decide on it, and what it said then.
    is_unread: bool = False
    as_read: str = ""


@dataclass
class Sheet:
    revision: Revision
    baseline: Revision | None
    material: Material
    rows: list[Row] = field(default_factory=list)
    skipped_at_end: int = 0
    addition: Row | None = None
    unusable: int = 0
    removed_since_read: int = 0

    @property
    def unread(self) -> list[Row]:
        return [row for row in self.rows if row.is_unread]

    @property
    def skipped(self) -> int:
        return self.skipped_at_end + sum(row.skipped for row in self.rows)

    @property
    def flagged(self) -> list[Row]:
        return [row for row in self.rows if row.flags or row.fault or row.has_clash]


def baseline_for(stage: Stage, user: User) -> Revision | None:
    """What this person last approved. A story starts as the biography, and an amendment as the sealed version."""
    revisions = Revision.objects.filter(stage__draft=stage.draft_id).order_by("-number")
    approved = revisions.filter(reviews__reviewer=user, reviews__verdict=Review.Verdict.APPROVED)
    own = [approved.filter(stage=stage).first(), revisions.filter(stage=stage, origin=Revision.Origin.COPIED).first()]
    if latest := max(filter(None, own), key=lambda revision: revision.number, default=None):
        return latest
    return approved.filter(stage__kind=Kind.BIOGRAPHY).first() if stage.kind == Kind.STORY else None


def last_sent_back(stage: Stage, user: User, baseline: Revision | None) -> Revision | None:
    """The revision that this person last rejected, unless they have approved one since."""
    rejected = stage.revisions.filter(reviews__reviewer=user, reviews__verdict=Review.Verdict.REJECTED)
    return rejected.filter(number__gt=baseline.number if baseline else 0).last()


def point_out_unread(sheet: Sheet, read: Revision) -> None:
    """Spares a second reading of everything, where a model or a colleague changed one passage."""
    then, now = by_id(read.passages), by_id(sheet.revision.passages)
    for row in sheet.rows:
        if row.id in now and differ(then.get(row.id), now[row.id]):
            row.is_unread, row.as_read = True, then[row.id].whole_text if row.id in then else ""
    sheet.removed_since_read = len(then.keys() - now.keys())


def lay_out(revision: Revision, baseline: Revision | None, marks: Mapping[str, Mark], *, everything: bool) -> Sheet:
    stage, material = revision.stage, Material(revision)
    kind, story = stage.part, material[Kind.STORY]
    now, before = by_id(revision.passages), by_id(baseline.passages if baseline else [])
    numbers = {key: number for number, key in enumerate(now, 1)}
    flags, faults = flags_on(revision, material), faults_in(stage, revision.passages)
    approved_flags = _flags_when_approved(baseline) if baseline and flags and not everything else {}
    comments = defaultdict(list)
    for comment in Comment.objects.filter(revision__stage=stage).select_related("author"):
        comments[comment.passage].append(comment)

    def wants_a_look(key: str) -> bool:
        has_new_flag = any(flag not in approved_flags.get(key, []) for flag in flags.get(key, []))
        has_new_comment = any(not baseline or each.created_at > baseline.created_at for each in comments[key])
        return differ(now.get(key), before.get(key)) or has_new_flag or has_new_comment or key in marks

    sheet = Sheet(revision, baseline, material, unusable=len(faults))
    lead_in = ""
    for passage in _with_removed(revision, baseline, marks):
        key = passage.id
        if not (everything or wants_a_look(key)):
            sheet.skipped_at_end += 1
            lead_in = last_words(passage.text) if kind in PROSE else ""
            continue
        old, new, mark = before.get(key), now.get(key), marks.get(key)
        change = _change(old, new, is_first_look=baseline is None)
        quotes = [flag.quote for flag in flags.get(key, []) if flag.quote]
        row = Row(
            id=key,
            label=shapes.label_of(kind, key, numbers[key]) if new else f"Removed {shapes.NOUNS[kind].lower()}",
            change=change,
            cells=_cells(kind, old if new else passage, new, change, mark, quotes, is_whole=everything),
            fault=faults.get(key, ""),
            flags=flags.get(key, []),
            comments=comments[key],
            sources=[] if kind in PROSE else [(n + 1, story[n].text) for n in shapes.paragraph_indexes(passage, story)],
            skipped=sheet.skipped_at_end,
            lead_in=lead_in,
        )
        sheet.rows.append(_marked(row, mark, sheet) if mark else row)
        sheet.skipped_at_end, lead_in = 0, ""
    if kind not in DRAWN:
        mark, blank = marks.get(NEW), blank_passage(kind)
        row = Row(NEW, shapes.NOUNS[kind].lower(), "first", _cells(kind, None, blank, "first", mark, [], is_whole=True))
        sheet.addition = _marked(row, mark, sheet) if mark else row
    return sheet


def _flags_when_approved(baseline: Revision) -> dict[str, list[Notice]]:
    approval = baseline.reviews.filter(verdict=Review.Verdict.APPROVED).first()
    return flags_on(baseline, Material(baseline), as_at=(approval or baseline).created_at)


def _change(old: Passage | None, new: Passage | None, *, is_first_look: bool) -> str:
    if new is None:
        return "removed"
    return "first" if is_first_look else "added" if old is None else "changed" if differ(old, new) else "same"


def _with_removed(revision: Revision, baseline: Revision | None, marks: Mapping[str, Mark]) -> list[Passage]:
    """The passages, with those that have gone since the baseline, or from under an edit, where they stood."""
    passages = list(revision.passages)
    gone = [(each, baseline.passages) for each in baseline.passages] if baseline else []
    for key, mark in marks.items():
        if mark.typed and (holding := last_holding(mark)):
            gone.append((by_id(holding.passages)[key], holding.passages))
    present = set(by_id(passages))
    for passage, among in gone:
        if passage.id not in present:
            passages = put_back(passages, [passage], as_in=among)
            present.add(passage.id)
    return passages


def _marked(row: Row, mark: Mark, sheet: Sheet) -> Row:
    kind, story = sheet.revision.stage.part, sheet.material[Kind.STORY]
    fault = fault_of(kind, mark, story)
    has_moved = differ(as_seen(mark), by_id(sheet.revision.passages).get(row.id))
    row.mark = mark
    row.fault = fault or ("" if mark.decision in CHANGING and mark.typed else row.fault)
    row.has_clash = has_moved and bool(fault or clashes(kind, mark, sheet.revision, story))
    # A decision on words that have since changed is not carried over to the new ones.
    row.decision = "" if has_moved else mark.decision
    return row


def _cells(
    kind: Kind,
    old: Passage | None,
    new: Passage | None,
    change: str,
    mark: Mark | None,
    quotes: Sequence[str],
    *,
    is_whole: bool,
) -> list[Cell]:
    passage = new or old
    assert passage
    typed = {**starting_point(kind, mark).fields, **mark.typed} if mark and mark.typed else passage.fields
    cells = []
    for each in shapes.fields_of(kind, passage.id):
        shown = dict(each.choices)
        before, now = (shown.get(text, text) for text in (_field(old, each), _field(new, each)))
        runs = compare(before, now) if change in ("changed", "removed") else [Run("same", now, 0)]
        flagged = [(now.find(quote), now.find(quote) + len(quote)) for quote in quotes if quote in now]
        short = runs if is_whole or flagged or change != "changed" else shorten(runs)
        spans = [span for run in short for span in _spans(run, flagged)]
        cells.append(Cell(each, spans, before, now, typed.get(each.name, ""), is_shortened=short != runs))
    return cells


def _field(passage: Passage | None, wanted: Field) -> str:
    return passage.fields.get(wanted.name, "") if passage else ""


def _spans(run: Run, flagged: Sequence[tuple[int, int]]) -> list[Span]:
    if run.start is None or not flagged:
        return [Span(run.status, run.text)] if run.text else []
    letters = groupby(enumerate(run.text, run.start), lambda at: any(start <= at[0] < end for start, end in flagged))
    return [Span(run.status, "".join(letter for _, letter in group), is_flagged) for is_flagged, group in letters]
