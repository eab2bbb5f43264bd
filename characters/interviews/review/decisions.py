"""What a reviewer can do. Each act locks the participant and names what it saw, so none overwrites another."""

from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from characters.interviews.models import Participant, Redaction, Transcript
from characters.interviews.participants import add_transcript, hold, unredacted
from characters.interviews.review.sheets import Sheet, Term, key_of, places_of
from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import User
from simulacra_site.errors import UserError
from simulacra_site.text import clean_text, counted

MOST_CHARACTERS = 2_000
MOST_NOTE_CHARACTERS = 5_000


class Overtaken(UserError):
    """Someone else got there first."""


@transaction.atomic
def decide(*, transcript: Transcript, key: str, accept: bool, seen: int, reviewer: User) -> None:
    """`seen` is the serial of the decision that the reviewer's page showed, or 0 for none."""
    term = _term(_open_sheet(transcript), key)
    if term.decision and term.decision.is_accepted == accept:
        return
    _require_unchanged(term, seen)
    _store(transcript, term, accept=accept, reviewer=reviewer)


@transaction.atomic
def spare(*, transcript: Transcript, key: str, place: str, keep: bool, seen: int, reviewer: User) -> None:
    """Keep redacted words in one place, or redact them there again."""
    term = _term(_open_sheet(transcript), key)
    if term.decision and term.decision.is_accepted and (place in term.decision.spared) == keep:
        return
    _require_unchanged(term, seen)
    if term.decision is None or term.state != "accepted" or place not in {each.id for each in term.places}:
        raise UserError(f"“{term.text}” is not redacted there.")
    spared = set(term.decision.spared) ^ {place}
    _store(transcript, term, accept=True, reviewer=reviewer, spared=sorted(spared))


@transaction.atomic
def add(*, transcript: Transcript, text: str, kind: str, reviewer: User) -> Term:
    sheet, text = _open_sheet(transcript), " ".join(clean_text(text).split())
    if not 0 < len(text) <= MOST_CHARACTERS:
        raise UserError(f"Select or type the words to redact, up to {MOST_CHARACTERS:,} characters.")
    if kind not in Redaction.Kind.values:
        raise UserError("Say what kind of detail it is.")
    if not (places := places_of(text, transcript.exchanges)):
        raise UserError(f"“{text}” is not in this transcript. Give whole words, from one question or one answer.")
    term = Term(text, kind, places, earlier := sheet.decisions.get(key_of(text)))
    if earlier and earlier.decided_by != reviewer:
        if not earlier.is_accepted or earlier.spared:
            raise Overtaken(f"{earlier.decided_by} chose to keep “{text}”. To overrule that, use the buttons by it.")
        return term
    _store(transcript, term, accept=True, reviewer=reviewer)
    return term


@transaction.atomic
def decide_by_words(*, transcript: Transcript, redact: Sequence[str], keep: Sequence[str], reviewer: User) -> None:
    """For a reviewer who has no page to look at, and so may overrule nobody but themselves."""
    terms = {term.key: term for term in Sheet(transcript).terms}
    for words in redact:
        known = terms.get(key_of(words))
        add(transcript=transcript, text=words, kind=known.kind if known else "other", reviewer=reviewer)
    for words in keep:
        if (known := terms.get(key_of(words))) is None:
            raise UserError(f"“{words}” is not among the suggestions, so nothing was changed.")
        seen = known.decision.serial if known.decision and known.decision.decided_by == reviewer else 0
        decide(transcript=transcript, key=known.key, accept=False, seen=seen, reviewer=reviewer)


@transaction.atomic
def decide_the_rest(*, transcript: Transcript, accept: bool, reviewer: User) -> int:
    """Leaves alone whatever anyone has decided."""
    undecided = _open_sheet(transcript).undecided
    for term in undecided:
        _store(transcript, term, accept=accept, reviewer=reviewer)
    return len(undecided)


@transaction.atomic
def approve(*, transcript: Transcript, seen: str, reviewer: User) -> Transcript:
    """`seen` is the sheet's state. Returns the approved version, which is a new one if anything is redacted."""
    sheet = _open_sheet(transcript)
    if sheet.state != seen:
        raise Overtaken("The redactions have changed since you saw them. Look them over, then approve again.")
    if sheet.undecided:
        raise UserError(f"Redact or keep each suggestion first: {counted(len(sheet.undecided), 'is', 'are')} left.")
    if (exchanges := sheet.redacted()) != transcript.exchanges:
        transcript = Transcript.objects.create(
            participant=transcript.participant,
            number=transcript.number + 1,
            exchanges=exchanges,
            source=f"Redacted from version {transcript.number}. {transcript.source}",
            redacted_from=transcript.number,
        )
    return _approved(transcript, reviewer, counted(len(sheet.accepted), "redaction"))


@transaction.atomic
def approve_unread(*, transcript: Transcript, reviewer: User, redact: bool) -> Transcript:
    """With every open suggestion redacted, or with none. Decisions that reviewers have made hold either way."""
    sheet = _open_sheet(transcript)
    if redact:
        decide_the_rest(transcript=transcript, accept=True, reviewer=reviewer)
    elif not sheet.decisions:
        return _approved(transcript, reviewer, "as it stands, without the review page")
    else:
        decide_the_rest(transcript=transcript, accept=False, reviewer=reviewer)
    return approve(transcript=transcript, seen=Sheet(transcript).state, reviewer=reviewer)


@transaction.atomic
def decline(*, transcript: Transcript, note: str, reviewer: User) -> None:
    _open_sheet(transcript)
    if not 0 < len(note := clean_text(note).strip()) <= MOST_NOTE_CHARACTERS:
        raise UserError(f"Say why you decline it, in up to {MOST_NOTE_CHARACTERS:,} characters.")
    Transcript.objects.filter(pk=transcript.pk).update(declined_by=reviewer, note=note)
    _record("transcript declined", transcript, reviewer)


@transaction.atomic
def reopen(*, transcript: Transcript, reviewer: User) -> Transcript:
    """A verdict is never rewritten: the full words come back as a new version, with the decisions made so far."""
    transcript = _newest(transcript)
    if transcript.approved_at is None and transcript.declined_by is None:
        return transcript
    full = unredacted(transcript)
    _record("transcript reopened", transcript, reviewer)
    return add_transcript(participant=transcript.participant, exchanges=full.exchanges, source=full.source)


def _newest(transcript: Transcript) -> Transcript:
    participant: Participant = hold(transcript.participant)
    newest = participant.transcripts.first()
    if newest and newest.pk == transcript.pk:
        return newest
    if newest and newest.redacted_from == transcript.number:
        raise Overtaken(f"{newest.approved_by} has approved this transcript meanwhile. Reopen it to change anything.")
    raise Overtaken("A newer version of this transcript has come in. Decisions made so far carry over to it.")


def _open_sheet(transcript: Transcript) -> Sheet:
    newest = _newest(transcript)
    if newest.approved_at or newest.declined_by:
        verdict = f"{newest.approved_by} has approved" if newest.approved_at else f"{newest.declined_by} has declined"
        raise Overtaken(f"{verdict} this transcript meanwhile. Reopen it to change anything.")
    if not newest.exchanges:
        raise UserError(f"{newest.participant} has removed every answer, so there is nothing to review.")
    return Sheet(newest)


def _term(sheet: Sheet, key: str) -> Term:
    if term := next((each for each in sheet.terms if each.key == key), None):
        return term
    raise UserError("Those words are no longer suggested.")


def _require_unchanged(term: Term, seen: int) -> None:
    if (decision := term.decision) and decision.serial != seen:
        done = "redact" if decision.is_accepted else "keep"
        raise Overtaken(f"{decision.decided_by} chose to {done} “{term.text}” meanwhile. Choose again to overrule it.")


def _store(
    transcript: Transcript, term: Term, *, accept: bool, reviewer: User, spared: list[str] | None = None
) -> None:
    decision = term.decision or Redaction(participant=transcript.participant, key=term.key, serial=0)
    decision.text, decision.kind, decision.is_accepted = term.text, term.kind, accept
    decision.spared, decision.decided_by, decision.serial = spared or [], reviewer, decision.serial + 1
    decision.save()


def _approved(transcript: Transcript, reviewer: User, detail: str) -> Transcript:
    transcript.approved_by, transcript.approved_at = reviewer, timezone.now()
    transcript.save(update_fields=["approved_by", "approved_at"])
    _record("transcript approved", transcript, reviewer, detail)
    return transcript


def _record(action: str, transcript: Transcript, reviewer: User, detail: str = "") -> None:
    participant, version = transcript.participant, f"version {transcript.number}"
    detail = f"{version}, {detail}" if detail else version
    record_event(action, project=participant.project, actor=reviewer, target=participant.pk, detail=detail)
