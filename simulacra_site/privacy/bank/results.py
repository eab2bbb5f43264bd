"""What an outside researcher may see of a request."""

from collections import defaultdict
from uuid import UUID

from django.utils.crypto import salted_hmac

from characters.interviews.models import Participant
from experiments.models import Response, Run
from experiments.reports.values import Cell, Section, Table
from simulacra_site.jobs.models import Job
from simulacra_site.privacy.bank.group_reports import group_report
from simulacra_site.privacy.bank.models import Request, Tier
from simulacra_site.privacy.choices import with_bank_tier
from simulacra_site.privacy.exports import subjects_of

ENDED = (Job.Status.FINISHED, Job.Status.FAILED, Job.Status.CANCELLED)


def results_for(request: Request) -> list[Section]:
    run = request.run
    if run is None or request.status != Request.Status.ASKED or run.job.status not in ENDED:
        return []
    return _individual(request, run) if request.tier == Tier.OPEN else group_report(run)


def people_in_results(request: Request) -> tuple[str, set[UUID]]:
    """For the record of exports: what its results are, and whom they hold."""
    assert request.run is not None
    subjects, kind = subjects_of(request.run), "results for groups"
    if request.tier == Tier.OPEN:
        subjects, kind = subjects & {each.pk for each in open_to_all(request.run)}, "individual answers"
    return f"the agent bank's run {request.run.number} ({kind})", subjects


def open_to_all(run: Run) -> list[Participant]:
    """Those whose individual answers may be shown today."""
    active = with_bank_tier(run.project.participants.filter(state=Participant.State.ACTIVE))
    return list(active.filter(bank_tier=Tier.OPEN))  # type: ignore[misc]


def _individual(request: Request, run: Run) -> list[Section]:
    shown = {each.pk for each in open_to_all(run)}
    rows = defaultdict(list)
    responses = Response.objects.filter(trial__condition__run=run, trial__item__subject__in=shown).defer("trace")
    for response in responses.select_related("trial__item"):
        item = response.trial.item
        # A name for this access alone, so that two researchers cannot join their results by it.
        name = "Agent " + salted_hmac("simulacra.bank", f"{request.access_id} {item.subject}").hexdigest()[:10]
        answer = "" if response.answer is None else response.shown
        rows[item.position, item.text].append([Cell(name), Cell(answer), Cell(response.get_outcome_display())])
    has_left = run.materials.get("withdrawn") or run.items.exclude(subject__in=shown).exists()
    warning = "Someone who was asked has since paused or left. Their answers are gone from here; delete your copies."
    sections = []
    for (position, text), own in sorted(rows.items()):
        own.sort(key=lambda row: row[0].text)
        table = Table(f"question-{position + 1}", "Each agent's answer.", ["Agent", "Answer", "Outcome"], own)
        sections.append(Section(text, tables=[table]))
    return [Section("Not everyone is shown", warnings=[warning]), *sections] if has_left else sections
