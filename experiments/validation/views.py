"""The pages behind a report's figures."""

from functools import partial
from uuid import UUID

from django import forms
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from experiments.instruments.registry import INSTRUMENTS
from experiments.reports.on_page import sections_on_page
from experiments.reports.table_page import ROWS_PER_PAGE, table_page
from experiments.validation.behind import Wanted, compared_items, lines_of
from experiments.validation.comparing import FLOOR
from experiments.validation.preparing import report_or_job
from experiments.views import opened_run
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.models import Role


class AnswerFilter(forms.Form):
    subject = forms.UUIDField(required=False)
    item = forms.CharField(required=False, strip=False)
    construct = forms.CharField(required=False, strip=False)
    by = forms.CharField(required=False)


@allow(Role.RESEARCHER)
def answers(request: ProjectRequest, run_id: UUID) -> HttpResponse:
    run, form = opened_run(request, run_id), AnswerFilter(request.GET)
    battery = INSTRUMENTS[run.instrument].battery(run)
    if battery is None or not form.is_valid():
        raise Http404
    wanted = Wanted(**form.cleaned_data, groups=request.GET.getlist("group"))
    labels = request.GET.getlist("condition")
    conditions = [each for each in run.conditions.all() if each.label in labels or not labels]
    page = Paginator(compared_items(run, battery, wanted), ROWS_PER_PAGE).get_page(request.GET.get("page"))
    with_floor = FLOOR in labels or not labels
    context = {
        "run": run,
        "page": page,
        "wanted": wanted,
        "conditions": conditions,
        "floor": FLOOR if with_floor else "",
        "lines": lines_of(run, battery, list(page), conditions, with_floor=with_floor),
    }
    return render(request, "validation/answers.html", context)


@allow(Role.RESEARCHER)
def table(request: ProjectRequest, run_id: UUID) -> HttpResponse:
    """All the rows of a table that the report shows the start of."""
    run = opened_run(request, run_id)
    report, preparing = report_or_job(run, by=request.user, part="whole")
    if preparing or not report.names:
        return redirect(run)
    show = partial(sections_on_page, run)
    return table_page(request, report.sections, show=show, report=(str(run), run.get_absolute_url()))
