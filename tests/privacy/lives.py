"""One person taken through everything that the product can do with them, with a marker in all that they say."""

import uuid
from dataclasses import dataclass

from characters.interviews.models import Member, Participant, Population
from characters.interviews.review import decisions
from characters.interviews.sittings import consent, conversation, voice
from characters.interviews.sittings.models import Mishap, Recording
from experiments.launching import launch_run
from experiments.matches.launching import launch_game
from experiments.matches.models import Move
from experiments.matches.plans import plan_game
from experiments.models import Trial
from experiments.validation import stored
from experiments.waves import sheets, surveys
from experiments.waves.parts import frozen_part
from simulacra_site.api.models import Completion
from simulacra_site.llm.audio import as_wav
from simulacra_site.llm.models import LanguageModel
from simulacra_site.privacy.bank import asking
from simulacra_site.privacy.bank import models as bank
from simulacra_site.privacy.choices import choose_bank_tier
from simulacra_site.privacy.models import LostUse, Release
from simulation.models import Utterance
from tests.factories import finish_jobs, make_user
from tests.fake_model import error, schema_of
from tests.privacy.banking import make_access, make_bank
from tests.privacy.steps import chat, start_run
from tests.sittings.steps import current, follow_up, fresh, invited, make_round, say


@dataclass
class Life:
    person: Participant
    # By the names that routes give them.
    ids: dict


def live(marker, *, researcher, other, model, monkeypatch):
    project = other.project

    def parrot(request):
        said = f"I remember {marker}." if marker in str(request) else "I forget."
        fields = (schema_of(request) or {}).get("properties")
        if fields is None:
            return said
        return {"notes": [said]} if "notes" in fields else None

    model.reply = parrot
    sitting = _interviewed(marker, project, researcher, model)
    person, reviewer = sitting.participant, make_user(project, "reviewer")
    transcript = person.transcripts.get()
    decisions.add(transcript=transcript, text=f"Uncle {marker}", kind="name", reviewer=reviewer)
    decisions.approve_unread(transcript=transcript, reviewer=reviewer, redact=False)
    population = Population.objects.create(project=project, name="Both", made_by=researcher)
    Member.objects.bulk_create(Member(population=population, participant=each) for each in (person, other))

    # So that the transcript has to be retrieved from.
    LanguageModel.objects.filter(kind="chat").update(context_tokens=4000, was_edited=True)
    choose_bank_tier(participant=person, tier=3)
    access = make_access(make_bank(project, price=1), 3)
    request = asking.ask_questions(access=access, tier=3, title="Home", text="Where is home?")
    cohort = bank.Cohort.objects.create(bank=access.bank, stratum="Everyone", size=10)
    bank.Member.objects.create(participant=person, cohort=cohort)
    alone, group = chat(researcher, person, text=f"Tell me of {marker}"), chat(researcher, other, person)
    Release.objects.create(utterance=group.turns.get().utterances.get(speaker__position=1), released_by=researcher)
    Completion.objects.create(utterance=alone.turns.get().utterances.get(), digest="0" * 64)
    LostUse.objects.create(participant=person, started_by=researcher, at=person.created_at)
    run = start_run(researcher, other, person)
    both = {"project": project, "participants": [person, other], "methods": ["persona"]}
    launch_run(started_by=researcher, instrument="games", **both)
    game = launch_game(plan_game(game="prisoners-dilemma", rounds=1, **both), started_by=researcher)
    survey = _surveyed(marker, person, researcher)
    finish_jobs()
    with monkeypatch.context() as small:
        small.setattr(stored, "FEWEST_TRIALS_STORED", 1)
        stored.report_for(project.runs.get(pk=run.pk))

    move = Move.objects.filter(seat__agent__subject=person.pk).get()
    ids = {
        "participant_id": person,
        "script_id": sitting.script,
        "round_id": sitting.round,
        "sitting_id": sitting,
        "recording_id": Recording.objects.get(),
        "population_id": population,
        "conversation_id": alone,
        "utterance_id": Utterance.objects.get(turn__conversation=alone),
        "run_id": run,
        "record_id": run,
        "trial_id": Trial.objects.filter(item__run=run, item__subject=person.pk).first(),
        "job_id": run.job,
        "call_id": run.job.ledger.filter(subjects=[person.pk]).last(),
        "game_id": game,
        "match_id": move.seat.match,
        "move_id": move,
        "survey_id": survey,
        "access_id": access,
        "request_id": request,
    }
    return Life(Participant.objects.get(pk=person.pk), {name: each.pk for name, each in ids.items()})


def _interviewed(marker, project, researcher, model):
    round = make_round(project, researcher, questions=[("Where is home?", "9")], voice=True, keeps_audio=True)
    sitting = invited(round, name=f"Ada {marker}", email=f"{marker}@example.org", code=marker)
    consent.agree(sitting, version="1")
    facts = {"age": "52", "gender": "female", "race": marker, "political ideology": "moderate"}
    consent.describe(sitting, facts=facts, persona=f"I am from {marker}.")
    conversation.begin(sitting)
    sound = as_wav(marker.encode() * 2 + bytes(3200))
    model.hear = lambda request: marker
    voice.add_recording(sitting, current(sitting).pk, recording_id=uuid.uuid4(), wav=sound)
    finish_jobs()

    usual = model.reply
    model.reply = lambda request: follow_up(f"What of {marker}?") if schema_of(request) else usual(request)
    say(sitting, f"I grew up in {marker} with Uncle {marker}.")
    # An endpoint's complaint may quote what it was sent.
    model.reply = lambda request: error(400, f"Cannot read {marker}")
    say(sitting, f"It rained in {marker} all year. " * 500)
    model.reply = usual
    # Answering clears a spoken follow-up, but someone can withdraw before they answer.
    current(sitting).utterances.create(digest="follow-up", audio=sound)
    assert Mishap.objects.exists() and fresh(sitting).finished_at
    return fresh(sitting)


def _surveyed(marker, person, researcher):
    """They have handed in the first wave of one survey, and are halfway through another."""
    made = []
    for name, answers in (("Habits", {"home": marker, "tea": "Tea"}), ("short-attitudes", {})):
        part = frozen_part(person.project, name, {})
        made.append(surveys.create_survey(project=person.project, name=name, parts=[part], by=researcher))
        surveys.add_participants(made[-1], [person])
        enrolment = made[-1].enrolments.get()
        items = sheets.paper_of(sheets.open_sheet(enrolment, part, wave=1)).items
        for index, item in enumerate(items[: len(answers)]):
            sheets.give_answer(enrolment, part, wave=1, index=index, value=answers[item.key])
    return made[0]
