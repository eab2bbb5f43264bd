"""Putting an outside researcher's request to the agents that it may reach. It becomes an ordinary run."""

import re
from decimal import ROUND_DOWN, Decimal

from django.db import transaction

from experiments.estimates import estimate
from experiments.instruments.registry import INSTRUMENTS
from experiments.launching import launch
from experiments.library import shelf
from experiments.library.models import Kind
from experiments.library.questionnaires import Question, Questionnaire
from experiments.plans import plan_run
from simulacra_site.accounts.archiving import require_open
from simulacra_site.accounts.history import record_event
from simulacra_site.accounts.models import Project, User
from simulacra_site.errors import UserError
from simulacra_site.jobs import control
from simulacra_site.jobs.models import Job
from simulacra_site.pages.templatetags.pages import dollars
from simulacra_site.privacy.bank import cohorts, grants
from simulacra_site.privacy.bank.models import SMALLEST_GROUP, Access, Bank, Request, Tier
from simulacra_site.text import clean_text, split_paragraphs

MOST_QUESTIONS = 30
MOST_PROPOSALS = 10
LONGEST_QUESTION = 2000
# Every person is asked the same closed questions in these.
BUILT_IN = ("short-attitudes", "big-five", "games")
NAME_START = "Agent bank request"


def fixed_instruments(project: Project) -> dict[str, str]:
    """Those that a bank can offer, with their titles. A questionnaire is pinned to its version."""
    own = shelf.offered(project, Kind.QUESTIONNAIRE).filter(data__arms=[])
    return {name: INSTRUMENTS[name].title for name in BUILT_IN} | {each.handle: str(each) for each in own}


def offered_by(bank: Bank) -> dict[str, str]:
    return {
        name: INSTRUMENTS[name].title if name in BUILT_IN else ", version ".join(name.rsplit("@", 1))
        for name in bank.instruments
    }


def read_questions(text: str, *, tier: int) -> Questionnaire:
    """A blank line parts the questions. The lines under a question are its options."""
    blocks = [block.split("\n") for block in split_paragraphs(clean_text(text))]
    if len(blocks) > MOST_QUESTIONS:
        raise UserError(f"That is {len(blocks)} questions, and a request holds {MOST_QUESTIONS}.")
    items = []
    for number, (question, *lines) in enumerate(blocks, 1):
        options = [re.sub(r"^[-*•]\s+", "", line.strip()) for line in lines]
        if len(question) > LONGEST_QUESTION:
            raise UserError(f"Question {number}: shorten it to {LONGEST_QUESTION:,} characters.")
        if not options and tier < Tier.OPEN:
            raise UserError(f"Question {number} needs options under it, because answers are counted and never shown.")
        items.append(Question(code=f"q{number}", kind="choice" if options else "open", text=question, options=options))
    questionnaire = Questionnaire(items=items)
    if problem := next(questionnaire.problems(), None):
        raise UserError(problem[1] if problem[0] is None else f"Question {problem[0] + 1}: {problem[1]}")
    return questionnaire


@transaction.atomic
def ask_fixed(*, access: Access, instrument: str) -> Request:
    bank = _permitted(access, Tier.FIXED)
    if (title := offered_by(bank).get(instrument)) is None:
        raise UserError("The bank does not offer that instrument.")
    return _launch(bank, access.requests.create(tier=Tier.FIXED, title=title[:200], instrument=instrument))


@transaction.atomic
def ask_questions(*, access: Access, tier: int, title: str, text: str) -> Request:
    """At the open tier they are asked at once. Otherwise they wait for review."""
    bank = _permitted(access, tier)
    if tier < Tier.OPEN and access.requests.filter(status=Request.Status.PROPOSED).count() >= MOST_PROPOSALS:
        raise UserError(f"You have {MOST_PROPOSALS} proposals waiting for review already.")
    questions = read_questions(text, tier=tier).model_dump(mode="json")
    request = access.requests.create(tier=tier, title=title, questions=questions)
    return _launch(bank, request) if tier == Tier.OPEN else request


@transaction.atomic
def review(*, request: Request, approve: bool, by: User, note: str = "") -> None:
    grants.locked(request.access.bank)
    if request.access.user == by:
        raise UserError("These are your own questions, so a colleague has to review them.")
    waiting = Request.objects.filter(pk=request.pk, status=Request.Status.PROPOSED)
    if not waiting.update(status=Request.Status.DECLINED, note=note):
        raise UserError("Someone has reviewed these questions already.")
    if approve:
        _launch(_permitted(request.access, request.tier), request)
    action = "bank questions approved" if approve else "bank questions declined"
    record_event(action, project=request.access.bank.project, actor=by, target=request.pk)


def _permitted(access: Access, tier: int) -> Bank:
    require_open(access.bank.project_id)
    bank = grants.locked(access.bank)
    access.refresh_from_db()
    if not (bank.is_open and access.reaches(tier)):
        raise UserError("The bank is closed, or this access has ended or does not reach that far.")
    return bank


def _launch(bank: Bank, request: Request) -> Request:
    access, left = request.access, _money_left(request.access)
    people = cohorts.available(bank)
    if request.tier < Tier.OPEN:
        cohorts.form_cohorts(bank, people)
    if not (asked := cohorts.reached(bank, people, request.tier)):
        who = "Nobody" if request.tier == Tier.OPEN else f"No group of {SMALLEST_GROUP}"
        raise UserError(f"{who} in the bank has agreed to this kind of request and can be asked now.")
    plan = plan_run(
        project=bank.project,
        instrument=request.instrument or _shelved(bank, request),
        participants=asked,
        methods=[bank.method],
        models=[bank.model],
        name=f"Agent bank: {request.title}"[:200],
    )
    if (cost := estimate(plan).cost) and cost[0] > left:
        raise UserError(f"That would cost more than the limit has left: {dollars(cost[0])}, against {dollars(left)}.")
    request.run, request.status = launch(plan, started_by=access.user, budget=left), Request.Status.ASKED
    request.save(update_fields=["run", "status"])
    return request


def _money_left(access: Access) -> Decimal:
    """One request runs at a time, with all that is left as its budget."""
    for job in grants.unfinished_jobs(access):
        if job.status != Job.Status.FAILED:
            raise UserError(f"“{job.run.bank_request.title}” has not ended. It must finish or be stopped first.")
        control.cancel(job)
    return max((access.limit or Decimal(0)) - grants.spent(access), Decimal(0)).quantize(Decimal("0.0001"), ROUND_DOWN)


def _shelved(bank: Bank, request: Request) -> str:
    """A run takes its questions from the library. They are archived there, out of the lab's way."""
    content = Questionnaire.model_validate(request.questions)
    name = f"{NAME_START} {request.pk.hex[:12]}"
    version, _ = shelf.save_version(project=bank.project, name=name, content=content, by=request.access.user)
    shelf.set_archived(entry=version.entry, archived=True)
    return version.handle
