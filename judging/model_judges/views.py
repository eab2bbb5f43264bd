"""The pages that start a rehearsal, add shadows, and follow their work."""

from typing import Any
from uuid import UUID

from django import forms
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from judging import key
from judging.model_judges.estimates import RehearsalEstimate, WorkEstimate, estimate_from, estimate_waiting
from judging.model_judges.forms import ModelForm, ShadowForm, StartForm
from judging.model_judges.notes import model_notes
from judging.model_judges.seating import add_shadows, rehearse
from judging.model_judges.work import give_up, jobs_of, start_judging
from judging.models import Study
from judging.views.lookup import preparing_page, refusal_in, study_of
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.models import Role
from simulacra_site.errors import UserError
from simulacra_site.jobs.models import Job
from simulacra_site.pages.forms import submitted


@allow(Role.RESEARCHER)
def rehearsal(request: ProjectRequest, study_id: UUID) -> HttpResponse:
    study = study_of(request, study_id)
    choice = ModelForm(request.GET if "model" in request.GET else None)
    model = choice.cleaned_data["model"] if choice.is_valid() else next(iter(choice.models.values()))
    context: dict[str, Any] = {
        "study": study,
        "choice": choice,
        "model": model,
        "imported": [arm.label for arm in key.arms_of(study) if arm.condition is None],
        "earlier": key.studies_of(key.source_of(study).run).filter(is_rehearsal=True)[:5],
    }
    asked = RehearsalEstimate(study.project_id, *(str(each.pk) for each in (study, model, request.user)))
    if isinstance(found := None if choice.errors else asked.part_or_job("page", by=request.user), Job):
        return preparing_page(request, study, found)
    try:
        estimate = found and estimate_from(found)
    except UserError as error:
        estimate, context["problem"] = None, str(error)
    if estimate:
        start = _start_form(request, estimate)
        if start.is_valid():
            with refusal_in(start):
                made = rehearse(of=study, model=model, by=request.user, budget=start.cleaned_data.get("budget"))
                return redirect("studies:model-judges", request.project.pk, made.pk)
        context |= {"estimate": estimate, "start": start}
    return render(request, "judging/model_judges/rehearse.html", context)


@allow(Role.RESEARCHER)
def model_judges(request: ProjectRequest, study_id: UUID) -> HttpResponse:
    study = study_of(request, study_id)
    shadows = ShadowForm(submitted(request, "add"))
    if shadows.is_valid():
        with refusal_in(shadows):
            add_shadows(study=study, by=request.user, **shadows.cleaned_data)
            return redirect(request.path)
    if submitted(request, "give-up"):
        give_up(study=study)
        return redirect(request.path)
    job = jobs_of(study).exclude(status__in=[Job.Status.FINISHED, Job.Status.CANCELLED]).first()
    context: dict[str, Any] = {"study": study, "job": job, "shadows": shadows, "notes": model_notes(study)}
    try:
        estimate = estimate_waiting(study) if study.status == Study.Status.OPEN and not job else None
    except UserError as error:
        estimate, context["problem"] = None, str(error)
    if estimate and estimate.calls:
        start = _start_form(request, estimate)
        if start.is_valid():
            with refusal_in(start):
                start_judging(study=study, by=request.user, budget=start.cleaned_data.get("budget"))
                return redirect(request.path)
        context |= {"estimate": estimate, "start": start}
    context["judges"] = (
        study.judges.exclude(model=None)
        .select_related("model")
        .annotate(
            answered=Count("tasks", Q(tasks__done_at__isnull=False, tasks__declined=False)),
            unusable=Count("tasks", Q(tasks__declined=True)),
            waiting=Count("tasks", Q(tasks__done_at=None, tasks__set_aside=False)),
        )
        .order_by("number")
    )
    return render(request, "judging/model_judges/model_judges.html", context)


def _start_form(request: ProjectRequest, estimate: WorkEstimate) -> forms.Form:
    posted = submitted(request, "start")
    form = StartForm(posted and {**posted.dict(), "calls": estimate.calls}, initial={"calls": estimate.calls})
    if not estimate.cost or not estimate.cost[1]:
        del form.fields["budget"]
    if posted and posted.get("calls") != str(estimate.calls):
        form.add_error(None, "The work has changed since you saw the estimate. Look at the new one, then start.")
    return form
