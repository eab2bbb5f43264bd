"""A conversation as each of its speakers lived it."""

from collections.abc import Iterable

from django.db.models import Prefetch, QuerySet

from simulacra_site.llm.models import Outcome
from simulation.models import Conversation, Speaker, Turn, Utterance
from simulation.stimuli import Exchange

MODERATOR = "Moderator"
# About as much as a small embedding model reads.
CUE_CHARACTERS = 700
# What was cut off was still heard. A refusal or an empty reply was not said in character.
HEARD = (Outcome.ANSWERED, Outcome.CUT_OFF)


def turns_of(conversation: Conversation) -> QuerySet[Turn]:
    """Each with `spoken`: its current utterances, in the order of the speakers."""
    current = Utterance.objects.filter(is_current=True).select_related("speaker", "job").order_by("speaker__position")
    return conversation.turns.prefetch_related(Prefetch("utterances", current, to_attr="spoken"))


def exchanges(speaker: Speaker, *, first: int, last: int) -> list[Exchange]:
    """Turns `first` to `last`. In a group, a speaker hears all that was said since it last spoke."""
    conversation = speaker.conversation
    is_group = conversation.kind == Conversation.Kind.GROUP
    lived: list[Exchange] = []
    carried_over: list[str] = []
    for turn in turns_of(conversation).filter(number__range=(first - 1, last)):
        current: list[Utterance] = turn.spoken  # type: ignore[attr-defined]
        spoken = [each for each in current if each.outcome in HEARD and each.text]
        heard, cue = turn.stimulus, ""
        if is_group:
            asked = [f"{MODERATOR}: {turn.stimulus}"] if turn.stimulus else []
            before = _lines(each for each in spoken if each.speaker.position < speaker.position)
            heard = "\n\n".join([*carried_over, *asked, *before]) or f"{MODERATOR}: Please go on."
            cue = _cue_from([*asked, *before, *carried_over])
            carried_over = _lines(each for each in spoken if each.speaker.position > speaker.position)
        if turn.number >= first:
            said = next((each.text for each in spoken if each.speaker_id == speaker.pk), "")
            lived.append(Exchange(heard, said, turn.number, cue))
    return lived


def _cue_from(lines: list[str]) -> str:
    """An equal share for each voice, so that the first long speech does not crowd out the question and the rest."""
    share = CUE_CHARACTERS // max(len(lines), 1) - 2
    return "\n\n".join(line if len(line) <= share else line[: share - 1] + "…" for line in lines)


def _lines(utterances: Iterable[Utterance]) -> list[str]:
    return [f"{each.speaker.label}: {each.text}" for each in utterances]
