"""The large project that `scale` opens. Import it once Django is set up."""

import random
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest
from django.db import connection

from benchmarks.scale_runs import large_run
from benchmarks.validation import VOCABULARY, make_study
from characters.content import Story
from characters.interviews.sittings.invitations import Invitee, invite
from characters.interviews.sittings.models import Round
from characters.workshop.drafts import draw_candidates, take_candidates
from experiments.instruments.registry import INSTRUMENTS
from experiments.library.models import Entry
from experiments.models import Response, Run, Trial
from experiments.populations.sampling import Recipe, make_population
from experiments.waves.models import Survey
from experiments.waves.surveys import add_participants
from judging.models import Study
from judging.pool import exclude_judge
from simulacra_site.accounts.models import Project, User
from simulacra_site.llm.defaults import default_chat_model
from simulacra_site.llm.models import LanguageModel
from simulation.models import PromptSet
from tests.factories import make_content, make_version
from tests.fake_model import FakeModel, schema_of
from tests.judging import building
from tests.people import make_participant
from tests.privacy.lives import live
from tests.results.running import at_random

METHODS = ["none", "prompt", "rag"]
PARAGRAPHS, MEMORIES, QUESTIONS, ITEMS = 60, 60, 60, 177
CHARACTERS_A_JUDGE = 5
STATEMENTS = 4


@contextmanager
def step(name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{name}: {time.perf_counter() - start:.0f} s", file=sys.stderr, flush=True)


def prose(rng: random.Random, words: int) -> str:
    return " ".join(rng.choices(VOCABULARY.split(), k=words)) + "."


def make_characters(project: Project, count: int) -> list[Any]:
    """Each with a story of 12,000 words."""
    rng, usual = random.Random(1), make_content()
    questions = [
        usual.questions[number % 3].model_copy(update={"text": f"Question {number}: {prose(rng, 10)}"})
        for number in range(QUESTIONS)
    ]
    parts = {"memories": usual.memories * (MEMORIES // 2), "questions": questions}
    story = Story(paragraphs=[prose(rng, 200) for _ in range(PARAGRAPHS)])
    return [make_version(project, f"Person{number} Doe", story=story, **parts) for number in range(count)]


def fill(project: Project, user: User, model: FakeModel, *, characters: int, people: int, responses: int) -> Any:
    """Gives the ids that routes need, by the names that they give them."""
    with step("One participant in every part of the product"), pytest.MonkeyPatch.context() as patch:
        life = live("harbour", researcher=user, other=make_participant(project), model=model, monkeypatch=patch)
    LanguageModel.objects.filter(kind="chat").update(context_tokens=128_000)
    rng = random.Random(1)

    def reply(request: dict[str, Any]) -> Any:
        model.requests.clear()
        return at_random(request) if schema_of(request) else prose(rng, 120)

    model.reply = reply
    with step(f"{characters:,} characters, and as many in the workshop"):
        versions = make_characters(project, characters)
        draw = draw_candidates(project=project, by=user, count=characters + 12, seed=1, pins={})
        drafts = take_candidates(draw=draw, chosen=[each.pk for each in draw.candidates.all()[:characters]], by=user)
    with step(f"{people:,} participants"):
        earlier = project.participants.count()
        make_study(user, people, ITEMS)
        participants = list(project.participants.filter(number__gt=earlier))
        add_participants(Survey.objects.get(pk=life.ids["survey_id"]), participants)
        invite(Round.objects.get(pk=life.ids["round_id"]), [Invitee(name=f"Invitee {n}") for n in range(people)])
        population = make_population(project=project, name="Everyone", recipe=Recipe(), by=user)
    runs = {}

    def add_run(name: str, subjects: list[Any] = versions, **design: Any) -> None:
        with step(f"A run: {name}"):
            runs[name] = large_run(project, user, subjects, **design)

    add_run("validation", participants, instrument="Survey", methods=["interview"])
    add_run("scenarios", instrument="scenarios", methods=METHODS)
    for name in ("self-report", "self-report again"):
        add_run(name, instrument="self-report", methods=METHODS, seed=len(runs))
    for name in (each for each in INSTRUMENTS if each not in (*runs, "questionnaire")):
        add_run(name, instrument=name, methods=["prompt"], options={"items_per_cell": 1} if name == "jung" else {})
    while (lacking := responses - Response.objects.count()) > 0:
        repeats = min(4, -(-lacking // (characters * QUESTIONS)))
        add_run(f"self-report {len(runs)}", instrument="self-report", methods=["prompt"], repeats=repeats)
    with step("Three studies"):
        studies = _studies(runs["scenarios"], judges=4 * max(1, characters // CHARACTERS_A_JUDGE // 4))
    with step("Vacuuming, as PostgreSQL soon would"), connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
    prompt_set = PromptSet.objects.filter(project=project).first()
    ids = {
        **life.ids,
        "project": project.pk,
        "use_id": life.ids["run_id"],
        "bank_id": project.bank.pk,
        "part_id": Survey.objects.get(pk=life.ids["survey_id"]).parts.get().pk,
        "population_id": population.pk,
        "character_id": versions[0].character_id,
        "draft_id": drafts[0].pk,
        "revision_id": drafts[0].stages.exclude(current_revision=None)[0].current_revision_id,
        "draw_id": draw.pk,
        "entry_id": Entry.objects.get(name="Survey").pk,
        "model_id": default_chat_model().pk,
        "endpoint_id": default_chat_model().endpoint_id,
        "user_id": user.pk,
        "trial_id": Trial.objects.filter(item__run=runs["validation"])[0].pk,
        **({"prompt_set_id": prompt_set.pk} if prompt_set else {}),
    }
    return {
        "ids": ids,
        "runs": {name: each.pk for name, each in runs.items()},
        "studies": {name: each.pk for name, each in studies.items()},
    }


def _studies(run: Run, *, judges: int) -> dict[str, Study]:
    studies = {"draft": building.make_draft(run, judges=judges)}
    for name, share in (("open", 0.5), ("unblinded", 1)):
        studies[name] = building.make_study(run, judges=judges)
        judge_in_bulk(studies[name], share=share)
    building.unblind(studies["unblinded"])
    exclude_judge(judge=studies["unblinded"].judges.all()[0], reason="Hurried.", by=run.started_by)
    return studies


def judge_in_bulk(study: Study, *, share: float) -> None:
    """Everyone writes, and gives this share of their scores."""
    packet = "INSERT INTO judging_packet (id, created_at, subjects, case_id, kind, purpose, content, words, "
    packet += "portfolio_id, scenario, author_id) SELECT gen_random_uuid(), now(), own.subjects, own.case_id,"
    written = """FROM judging_task task JOIN judging_packet own ON own.id = packet_id
        JOIN judging_judge judge ON judge.id = judge_id AND study_id = %(study)s"""
    statements = [
        """UPDATE judging_task SET done_at = now(), seconds = 200, text = %(text)s
        WHERE judge_id IN (SELECT id FROM judging_judge WHERE study_id = %(study)s)""",
        """UPDATE judging_seat SET handed_in_at = now()
        WHERE case_id IN (SELECT id FROM judging_case WHERE study_id = %(study)s)""",
        f"""{packet} 'fit', 'real', jsonb_build_object('statement', 'Is careful in way ' || n), 5, own.id, NULL,
        judge_id {written}, generate_series(1, {STATEMENTS}) n WHERE task.kind = 'describe'""",
        f"""{packet} 'similarity', 'real', answer - 'number' || jsonb_build_object('reaction', task.text), 120,
        portfolio.id, own.scenario, judge_id {written}
        JOIN judging_packet portfolio ON portfolio.case_id = own.case_id AND portfolio.kind = 'describe',
        jsonb_array_elements(portfolio.content -> 'answers') answer
        WHERE task.kind = 'react' AND (answer -> 'number')::integer = own.scenario""",
        """INSERT INTO judging_task (id, created_at, seat_id, judge_id, packet_id, kind, position, done_at, seconds,
            score, text, declined, set_aside)
        SELECT gen_random_uuid(), now(), seat, judge_id, packet, kind, place,
            CASE WHEN is_done THEN now() + place * interval '1 second' END, CASE WHEN is_done THEN 20 END,
            CASE WHEN is_done THEN 1 + abs(hashtext(packet::text)) %% 4 + (random() < 0.4)::integer END,
            '', false, false
        FROM (
            SELECT seat.id AS seat, judge_id, packet.id AS packet, kind, 1 + random() AS place,
                random() < %(share)s AS is_done
            FROM judging_packet packet JOIN judging_case judged ON judged.id = case_id AND study_id = %(study)s
            JOIN judging_seat seat ON seat.case_id = judged.id AND (side = 'reader') = (kind = 'fit')
            WHERE kind IN ('fit', 'similarity') OFFSET 0
        ) each""",
    ]
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute("ANALYZE judging_packet, judging_task, judging_seat, judging_case, judging_judge")
            cursor.execute(statement, {"study": study.pk, "share": share, "text": prose(random.Random(1), 60)})
