"""Every use of a person's agent, as they may see it: with nothing that came from another participant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Count, Min, QuerySet

from characters.interviews.models import Participant
from experiments.matches.models import Match, Move, RepeatedGame
from experiments.matches.telling import NOT_ASKED
from experiments.models import Run, Trial
from experiments.trials import stimulus_of
from simulacra_site.accounts.models import Event, User
from simulacra_site.llm.models import Call
from simulacra_site.privacy.models import Release
from simulacra_site.privacy.runs import runs_compared_with, runs_of
from simulacra_site.text import counted
from simulation.models import Conversation, Utterance

THE_LAB = "The lab"
LOST = "Erased, because someone else in it withdrew"


@dataclass(frozen=True)
class Use:
    # Of the run, game or conversation. None if there is nothing more to show.
    id: UUID | None
    kind: str
    title: str
    who: str
    at: datetime
    purpose: str = ""


@dataclass(frozen=True)
class Line:
    asked: str
    said: str
    note: str = ""
    # How it was told to answer, such as the options or the scale.
    instruction: str = ""
    # Tells apart the times that the same questions were asked.
    part: str = ""


HELD_BACK = Line("", "", "Held back, because it may repeat another participant. The lab can check it and release it.")


def uses_of(participant: Participant) -> list[Use]:
    """The latest first."""
    runs = runs_of(participant).select_related("started_by", "bank_request__access").defer("materials", "prompts")
    uses = [
        *map(_run_use, runs),
        *(
            Use(each.pk, each.get_kind_display(), each.topic or "A conversation", str(each.started_by), each.created_at)
            for each in _conversations(participant).select_related("started_by")
        ),
        *(
            Use(each.pk, "Game with other agents", each.name, str(each.started_by), each.created_at)
            for each in _games(participant).select_related("started_by")
        ),
        *(
            Use(None, "Focus group or game", LOST, str(each.started_by), each.at)
            for each in participant.lost_uses.select_related("started_by")
        ),
    ]
    return sorted(uses, key=lambda use: use.at, reverse=True)


def _run_use(run: Run) -> Use:
    if request := getattr(run, "bank_request", None):
        who = f"{request.access.name}, {request.access.institution}"
        kind = f"Agent bank: {request.get_tier_display().lower()}"
        return Use(run.pk, kind, request.title, who, run.created_at, request.access.purpose)
    return Use(run.pk, "Study", run.name, str(run.started_by), run.created_at)


def other_work(participant: Participant) -> list[Use]:
    """What was done with their material without their agent, such as a model's part in their interview."""
    calls = (
        Call.objects.filter(project=participant.project_id, subjects__contains=[participant.pk], job__run=None)
        .filter(job__repeated_game=None)
        .exclude(job__in=Utterance.objects.values("job"))
        .exclude(job__arguments__has_key="conversation")
        .values_list("job__task", "job__started_by__name", "created_at__date")
        .annotate(title=Min("job__title"), at=Min("created_at"), calls=Count("pk"))
        .order_by("-at")
    )
    work = [
        Use(None, counted(number, "model call"), title, who or THE_LAB, at) for _, who, _, title, at, number in calls
    ]
    work += [
        Use(None, "Your answers beside those of invented characters", run.name, str(run.started_by), run.created_at)
        for run in runs_compared_with(participant)
    ]
    heard = Event.objects.filter(target=participant.pk, action="recording heard")
    work += [
        Use(None, "Listening", "Recordings of your voice", who, at)
        for who, _, at in heard.values_list("actor__name", "at__date").annotate(Min("at")).order_by()
    ]
    return sorted(work, key=lambda each: each.at, reverse=True)


def lines_of(participant: Participant, use: Use) -> Sequence[Line]:
    if use.id is None:
        return []
    if run := Run.objects.filter(pk=use.id).first():
        return list(_run_lines(participant, run))
    if game := RepeatedGame.objects.filter(pk=use.id).first():
        return list(_game_lines(participant, game))
    return [
        HELD_BACK if waits else _spoken(utterance)
        for utterance, waits in replies_of(participant, Conversation.objects.get(pk=use.id))
    ]


def _run_lines(participant: Participant, run: Run) -> Iterator[Line]:
    trials = Trial.objects.filter(item__run=run, item__subject=participant.pk)
    trials = trials.select_related("item", "response", "condition").defer("response__trace")
    for trial in trials.order_by("condition__position", "repetition", "position"):
        asked, response = stimulus_of(run, trial.item, repetition=trial.repetition), getattr(trial, "response", None)
        part = _part(trial.condition.label, trial.repetition if run.repeats > 1 else None)
        if response is None:
            said, note = "", "Not asked."
        else:
            said, note = response.shown, "" if response.answer is not None else response.get_outcome_display()
        yield Line(asked.text, said, note, asked.instruction, part)


def _game_lines(participant: Participant, game: RepeatedGame) -> Iterator[Line]:
    """Their agent's moves alone. Its prompts, words and winnings tell what the other players did."""
    moves = Move.objects.filter(seat__match__repeated_game=game, seat__agent__subject=participant.pk)
    moves = moves.exclude(outcome=NOT_ASKED).select_related("seat__match").defer("trace")
    for move in moves.order_by("seat__match__condition", "seat__match__repetition", "round"):
        asked = f"Its move in round {move.round} of the {game.game.replace('-', ' ')} game."
        said = f"${move.answer:,.2f}" if isinstance(move.answer, int | float) else move.answer or ""
        part = _part(move.seat.match.condition, move.seat.match.repetition if game.repeats > 1 else None)
        yield Line(asked, said, "" if said else move.outcome.capitalize(), part=part)


def _part(condition: str, repetition: int | None) -> str:
    return f"Method: {condition}" + (f", repetition {repetition}" if repetition else "")


def replies_of(participant: Participant, conversation: Conversation) -> list[tuple[Utterance, bool]]:
    """Their agent's replies, each with whether it must wait for a researcher.

    Once another person's agent has spoken, both the moderator and their own agent may repeat it in any words.
    """
    people = Participant.objects.filter(pk__in=conversation.subjects)
    others = set(people.values_list("pk", flat=True)) - {participant.pk}
    spoken = Utterance.objects.filter(turn__conversation=conversation).select_related("turn", "release")
    spoken = spoken.select_related("speaker__agent").order_by("turn__number", "speaker__position", "created_at")
    replies, has_heard = [], False
    for utterance in spoken:
        if utterance.speaker.agent.subject == participant.pk:
            replies.append((utterance, has_heard and not hasattr(utterance, "release")))
        has_heard = has_heard or utterance.speaker.agent.subject in others
    return replies


def awaiting_release(participant: Participant) -> list[Utterance]:
    groups = _conversations(participant).filter(kind=Conversation.Kind.GROUP).order_by("created_at")
    return [utterance for each in groups for utterance, waits in replies_of(participant, each) if waits]


def release(*, participant: Participant, replies: Sequence[str], by: User) -> int:
    """`replies` are ids. Returns how many of them were waiting."""
    ticked = [each for each in awaiting_release(participant) if str(each.pk) in replies]
    Release.objects.bulk_create([Release(utterance=each, released_by=by) for each in ticked], ignore_conflicts=True)
    return len(ticked)


def _spoken(utterance: Utterance) -> Line:
    notes = [
        "" if utterance.outcome == "answered" else utterance.get_outcome_display() or "No reply yet.",
        "" if utterance.is_current else "It was then asked again.",
        "A researcher’s program supplied these words as your agent’s." if utterance.is_given else "",
    ]
    return Line(utterance.turn.stimulus or "(The group talked on.)", utterance.text, " ".join(filter(None, notes)))


def _games(participant: Participant) -> QuerySet[RepeatedGame]:
    return RepeatedGame.objects.filter(
        pk__in=Match.objects.filter(subjects__contains=[participant.pk]).values("repeated_game")
    )


def _conversations(participant: Participant) -> QuerySet[Conversation]:
    return Conversation.objects.filter(project=participant.project_id, subjects__contains=[participant.pk])
