"""A small lab with a row in every table, from which a release's sample backup is made. All of it is invented."""

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from characters.interviews.sittings.models import Round
from characters.interviews.sittings.quotas import set_quotas
from characters.workshop.drafts import draw_candidates, draw_character
from characters.workshop.models import Attention
from characters.workshop.reviews import set_policy
from characters.workshop.shapes import Kind
from characters.workshop.writing.critique import start_model_checks
from experiments.launching import launch_run
from experiments.validation.models import DemographicItem
from judging import models as judging
from judging.model_judges.seating import rehearse
from judging.qualification import questions_for, take_test
from judging.tasks import flag, next_task, save_draft, submit
from simulacra_site.accounts.links import issue_link
from simulacra_site.accounts.models import Link
from simulacra_site.api import models as api
from simulacra_site.api.tokens import issue_token
from simulacra_site.llm.catalogue import add_endpoint
from simulacra_site.llm.defaults import default_chat_model
from simulacra_site.llm.models import Endpoint, HeldVectors
from simulacra_site.local.model_recipes import CHAT, keep_recipe
from simulacra_site.privacy.exports import record_export
from simulacra_site.privacy.withdrawal import withdraw
from simulacra_site.transfer.importing import start_import
from simulation.agents import Setup
from simulation.chat import conversations
from simulation.prompt_sets import save_prompt_set
from tests.backup.known import API_KEY, CHARACTER, MARKER, PASSWORD, RESEARCHER, RUN_UNDER_WAY, SCORE, UPLOAD
from tests.factories import finish_jobs, make_user, make_version
from tests.judging.building import finish, judge_named, make_run, make_study, plain_answer, unblind
from tests.people import make_participant
from tests.privacy.lives import live
from tests.privacy.steps import chat, told
from tests.workshop.steps import Author, edit, mark, reach


def build_lab(project, model):
    researcher, reviewer = make_user(project, "researcher", "reviewer"), make_user(project, "reviewer")
    researcher.email = RESEARCHER
    researcher.set_password(PASSWORD)
    researcher.save()
    character = make_version(project, CHARACTER)
    _accounts(researcher)
    _people(project, researcher, model)
    _workshop(project, researcher, reviewer, model)
    _chat(project, researcher, character)
    _studies(researcher, [character, make_version(project, "Tomas Reyl")])
    _unfinished(project, researcher, character)
    # Their addresses will be nobody's, or someone else's, wherever the sample is restored.
    Endpoint.objects.exclude(base_url="").update(is_retired=True)


def _accounts(researcher):
    Client().force_login(researcher)
    issue_link(Link.Purpose.SIGN_IN, user=researcher)
    add_endpoint(provider="other", name="Hosted", address="https://models.example/v1", key=API_KEY, by=researcher)
    keep_recipe(CHAT, settings.WORKSPACE)


def _people(project, researcher, model):
    other, leaver = (make_participant(project, exchanges=told(place)) for place in ("Otherton", "Leaverton"))
    with pytest.MonkeyPatch.context() as monkeypatch:
        life = live(MARKER, researcher=researcher, other=other, model=model, monkeypatch=monkeypatch)
    set_quotas(Round.objects.get(), {"female": 5})
    DemographicItem.objects.create(project=project, instrument="Habits", item="home")
    record_export(project=project, by=researcher, what="A run", subjects=[life.person.pk])
    chat(researcher, leaver)
    withdraw(participant=leaver)
    finish_jobs()


def _workshop(project, researcher, reviewer, model):
    model.reply = Author()
    set_policy(project=project, by=researcher, two_approvals=False, no_own_edits=False, model_checks=False)
    draw_candidates(project=project, by=researcher, count=2, seed=1, pins={})
    reach(draw_character(project=project, by=researcher, seed=7, rounds=1, review_every=1), None, reviewer)
    stage = reach(draw_character(project=project, by=researcher, seed=8, rounds=1), Kind.BIOGRAPHY, reviewer)
    edit(stage.current_revision, reviewer, 0, comment="Too vague.", text="She grew up inland.")
    stage.refresh_from_db()
    mark(stage.current_revision, reviewer, 1, "reject", instruction="Shorter.")
    Attention.objects.create(stage=stage, user=reviewer, seconds=42)
    start_model_checks(stage.current_revision, by=reviewer)
    finish_jobs()
    model.reply = lambda request: None


def _chat(project, researcher, character):
    save_prompt_set(project=project, name="Ours", texts={}, by=researcher)
    setups = [Setup("macm", default_chat_model())]
    conversation = conversations.start_conversation(project=project, by=researcher, who=character, setups=setups)
    for text in ("What did your first wage buy?", "Did you learn to play it?"):
        conversations.say(conversation=conversation, text=text, by=researcher)
        finish_jobs()
    api.Completion.objects.create(utterance=conversation.turns.last().utterances.get(), digest="0" * 64)


def _studies(researcher, versions):
    def answer(version, method, *rest):
        return ("<think>Let me be her.</think> " if method == "macm" else "") + plain_answer(version, method, *rest)

    run = make_run(researcher, versions=versions, scenarios=1, answer=answer)
    done = make_study(run)
    finish(done, score=lambda task: 1)
    for task in judging.Task.objects.filter(judge__study=done, kind__in=judging.SCORING):
        submit(task=task, score=SCORE)
    unblind(done)

    study = make_study(run)
    observer, seat = judge_named(study, "O1"), judge_named(study, "R1").seats.first()
    save_draft(task=next_task(observer), text="Is careful.")
    flag(task=next_task(observer), note="One answer is cut short.")
    judging.Waiver.objects.create(judge=observer, conflict="key", reason="Saw only its title.", waived_by=researcher)
    judging.Seat.objects.filter(pk=seat.pk).update(qualified_at=None)
    take_test(seat=seat, answers=["41"] * len(questions_for(study, seat.case)))
    rehearse(of=study, model=default_chat_model(), by=researcher)
    finish_jobs()


def _unfinished(project, researcher, character):
    start_import(project=project, user=researcher, upload=SimpleUploadedFile("notes.txt", UPLOAD))
    chosen = {"instrument": "self-report", "versions": [character], "methods": ["prompt"]}
    run = launch_run(project=project, started_by=researcher, name=RUN_UNDER_WAY, **chosen)
    HeldVectors.objects.create(job=run.job, item="first", fingerprint="0" * 32, count=1, numbers=bytes(16))
    token, _ = issue_token(user=researcher, project=project, name="Notebook", scope="full", days=30)
    api.Hold.objects.create(token=token, job=run.job, used_before=0, is_turn=False)
    api.Receipt.objects.create(user=researcher, project=project, key="first", fingerprint="0" * 64, made=run.pk)
