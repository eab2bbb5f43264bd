"""What a researcher can do in a conversation: start it, speak, stop a reply, retry it, and branch."""

import uuid
from collections.abc import Sequence
from typing import TypeVar

from django.db import models, transaction

from characters.interviews.clearance import require_cleared
from characters.interviews.models import Participant
from characters.models import CharacterVersion
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Project, Sighting, User
from simulacra_site.errors import UserError
from simulacra_site.jobs.control import cancel, start_job
from simulacra_site.jobs.models import Job
from simulacra_site.llm.models import LanguageModel, Outcome
from simulacra_site.text import clean_text
from simulation.agents import Setup, agent_for, models_of, ready_agents
from simulation.chat.replying import Reply, ReplyInTurn
from simulation.models import Conversation, Recollection, Speaker, Turn, Utterance
from simulation.stimuli import Exchange
from simulation.subjects import Subject, subjects_of

MOST_SIDE_BY_SIDE = 4
LARGEST_GROUP = 8
LONGEST_MESSAGE = 8000

Row = TypeVar("Row", bound=models.Model)


def start_chosen(
    *, project: Project, by: User, chosen: Sequence[CharacterVersion | Participant], setups: Sequence[Setup], topic: str
) -> Conversation:
    """A conversation with one, or a focus group of several."""
    if len(chosen) == 1:
        return start_conversation(project=project, by=by, who=chosen[0], setups=setups)
    if not chosen:
        raise UserError("Choose at least one character or participant.")
    if len(setups) > 1 or not topic:
        raise UserError("Several speakers make a focus group, which needs a topic, one method and one model.")
    return start_group(project=project, by=by, who=chosen, setup=setups[0], topic=topic)


def start_conversation(
    *,
    project: Project,
    by: User,
    who: CharacterVersion | Participant | Subject,
    setups: Sequence[Setup],
    instructions: str = "",
) -> Conversation:
    """With several setups, each is asked the same and hears none of the others."""
    if not 1 <= len(setups) <= MOST_SIDE_BY_SIDE:
        raise UserError(f"Choose from 1 to {MOST_SIDE_BY_SIDE} pairs of method and model; that makes {len(setups)}.")
    used = {setup.model for setup in setups}
    names_differ = len({model.name for model in used}) == len(used)
    names = {model: model.name if names_differ else model.label for model in used}
    labels = [setup.method if len(used) == 1 else f"{setup.method} · {names[setup.model]}"[:500] for setup in setups]
    subject = who if isinstance(who, Subject) else subjects_of([who])[0]
    title = f"{subject.name} ({', '.join(labels)})"[:300]
    conversation = Conversation(project=project, started_by=by, title=title, instructions=instructions)
    return _seat(conversation, [(subject, setup, label) for setup, label in zip(setups, labels, strict=True)])


def start_group(
    *, project: Project, by: User, who: Sequence[CharacterVersion | Participant], setup: Setup, topic: str
) -> Conversation:
    if not 2 <= len(who) <= LARGEST_GROUP:
        raise UserError(f"A focus group has from 2 to {LARGEST_GROUP} characters or people.")
    topic = checked_message(topic)
    title = " ".join(topic.split())[:300]
    conversation = Conversation(project=project, started_by=by, kind=Conversation.Kind.GROUP, title=title, topic=topic)
    return _seat(conversation, [(subject, setup, subject.name) for subject in subjects_of(who)])


@transaction.atomic
def _seat(conversation: Conversation, seats: Sequence[tuple[Subject, Setup, str]]) -> Conversation:
    conversation.subjects = list(dict.fromkeys(subject.id for subject, _, _ in seats))
    conversation.save()
    for position, (subject, setup, label) in enumerate(seats):
        Speaker.objects.create(
            conversation=conversation,
            position=position,
            agent=agent_for(conversation.project, subject, setup),
            label=label,
        )
    _require_consent(conversation)
    note_chat(conversation, conversation.started_by)
    return conversation


def note_chat(conversation: Conversation, user: User) -> None:
    record_sightings(user=user, project=conversation.project, kind=Sighting.Kind.CHAT, targets=conversation.subjects)


@transaction.atomic
def say(
    *,
    conversation: Conversation,
    text: str,
    by: User,
    after_turn: int | None = None,
    given: Sequence[Exchange] = (),
    max_tokens: int | None = None,
    seed: int | None = None,
) -> Job:
    """`after_turn` is the last turn that the person could see, so that a message sent twice is said once.

    `given` are turns to write in before this one as they stand, with no model asked.
    """
    last = _lock(conversation)
    if after_turn is not None and after_turn != last:
        raise UserError(
            "The conversation has moved on since this page was loaded. Read the new turns, then send again."
        )
    if awaited(conversation).exists():
        raise UserError("Wait for the reply, or stop it, before sending more.")
    talks_on = conversation.kind == Conversation.Kind.GROUP and not text.strip()
    earlier = Turn.objects.bulk_create(
        Turn(conversation=conversation, number=number, stimulus=checked_message(each.heard))
        for number, each in enumerate(given, last + 1)
    )
    turn = conversation.turns.create(
        number=last + len(given) + 1,
        stimulus="" if talks_on else checked_message(text),
        max_tokens=max_tokens,
        seed=seed,
    )
    speakers = list(conversation.speakers.all())
    job = _ask(turn, speakers, by)
    shared = {"job": job, "subjects": conversation.subjects, "outcome": Outcome.ANSWERED, "is_given": True}
    Utterance.objects.bulk_create(
        Utterance(turn=own, speaker=speaker, text=each.said, **shared)
        for own, each in zip(earlier, given, strict=True)
        for speaker in speakers
    )
    return job


@transaction.atomic
def stop(conversation: Conversation) -> None:
    """What has streamed in so far is kept, marked as cut off."""
    for job in Job.objects.filter(pk__in=awaited(conversation).values("job")):
        cancel(job)
    awaited(conversation).update(stopped=True, outcome=Outcome.CUT_OFF)


@transaction.atomic
def retry(*, utterance: Utterance, by: User) -> Job:
    """Ask again for a reply in the last turn. In a group, those who spoke after it speak again too."""
    turn, speaker = utterance.turn, utterance.speaker
    conversation = turn.conversation
    if _lock(conversation) != turn.number or not turn.utterances.filter(pk=utterance.pk, is_current=True).exists():
        raise UserError("Only the latest reply can be retried. Branch from an earlier turn to take it another way.")
    if awaited(conversation).exists():
        raise UserError("Wait for the reply, or stop it, before retrying.")
    is_group = conversation.kind == Conversation.Kind.GROUP
    speakers = list(conversation.speakers.filter(position__gte=speaker.position)) if is_group else [speaker]
    turn.utterances.filter(speaker__in=speakers).update(is_current=False)
    Recollection.objects.filter(speaker__in=speakers, made_after_turn=turn.number).delete()
    return _ask(turn, speakers, by)


@transaction.atomic
def branch(*, turn: Turn, by: User) -> Conversation:
    """A new conversation that shares everything up to and including `turn`, and remembers nothing after it."""
    source = turn.conversation
    kept = Utterance.objects.filter(turn__conversation=source, turn__number__lte=turn.number, is_current=True)
    if kept.filter(outcome="").exists():
        raise UserError("Wait for the reply, or stop it, before branching from it.")
    shared = {name: getattr(source, name) for name in ("project", "kind", "topic", "instructions", "subjects")}
    title = f"{source.title[:260]}, from turn {turn.number}"
    conversation = Conversation.objects.create(title=title, started_by=by, branched_from=source, **shared)
    speakers = {each.pk: _copy(each, conversation_id=conversation.pk) for each in source.speakers.all()}
    turns = {
        each.pk: _copy(each, conversation_id=conversation.pk) for each in source.turns.filter(number__lte=turn.number)
    }
    Speaker.objects.bulk_create(speakers.values())
    Turn.objects.bulk_create(turns.values())
    Utterance.objects.bulk_create(
        _copy(each, turn_id=turns[each.turn_id].pk, speaker_id=speakers[each.speaker_id].pk) for each in kept
    )
    remembered = Recollection.objects.filter(speaker__conversation=source, made_after_turn__lte=turn.number)
    Recollection.objects.bulk_create(_copy(each, speaker_id=speakers[each.speaker_id].pk) for each in remembered)
    note_chat(conversation, by)
    return conversation


def awaited(conversation: Conversation) -> models.QuerySet[Utterance]:
    return Utterance.objects.filter(turn__conversation=conversation, outcome="")


def _ask(turn: Turn, speakers: Sequence[Speaker], by: User) -> Job:
    conversation = turn.conversation
    _require_consent(conversation)
    ids = [uuid.uuid4() for _ in speakers]
    job = start_job(
        ReplyInTurn if conversation.kind == Conversation.Kind.GROUP else Reply,
        project=conversation.project,
        title=f"Turn {turn.number} of “{conversation}”",
        keys=ids,
        started_by=by,
        queue="chat",
        concurrency=min(len(speakers), *(each.agent.model.default_concurrency for each in speakers)),
    )
    Utterance.objects.bulk_create(
        Utterance(pk=pk, item=str(pk), turn=turn, speaker=speaker, job=job, subjects=conversation.subjects)
        for pk, speaker in zip(ids, speakers, strict=True)
    )
    return job


def _require_consent(conversation: Conversation) -> None:
    """Every speaker's models hear what the others say."""
    require_cleared(conversation.subjects, models_in(conversation))


def models_in(conversation: Conversation) -> set[LanguageModel]:
    return models_of(ready_agents().filter(pk__in=conversation.speakers.values("agent")))


def _lock(conversation: Conversation) -> int:
    """Returns the number of the last turn."""
    Conversation.objects.select_for_update(no_key=True).get(pk=conversation.pk)
    return conversation.turns.count()


def checked_message(text: str) -> str:
    text = clean_text(text).strip()
    if not text:
        raise UserError("Write something to say.")
    if len(text) > LONGEST_MESSAGE:
        raise UserError(f"That has {len(text):,} characters, and a message may have {LONGEST_MESSAGE:,}. Shorten it.")
    return text


def _copy(row: Row, **changes: object) -> Row:
    fields = {
        field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields if not field.primary_key
    }
    return type(row)(**{**fields, **changes})
