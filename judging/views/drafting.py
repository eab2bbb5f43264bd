"""What a researcher settles before opening: the answers, the scan's findings, and the wording."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from experiments.reports.downloads import attachment
from judging import key
from judging.draft_summary import DraftSummary
from judging.forms import ImportForm, SettingsForm, UnansweredForm
from judging.imported import HEADER, blank_rows, import_answers, remove_imported
from judging.models import Study
from judging.selection import decide, select
from judging.studies import change_settings
from judging.views.lookup import preparing_page, refusal_as_message, refusal_in, study_of
from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.models import Role
from simulacra_site.jobs.models import Job
from simulacra_site.pages.forms import submitted
from simulacra_site.tables.streams import xlsx_pieces
from simulacra_site.tables.writer import csv_pieces


@allow(Role.RESEARCHER)
def answers(request: ProjectRequest, study_id: UUID) -> HttpResponse:
    study = study_of(request, study_id)
    if study.status != Study.Status.DRAFT:
        return redirect(study)
    arms = key.arms_of(study)
    unanswered = UnansweredForm(submitted(request, "policy"), initial={"unanswered": study.unanswered})
    upload = ImportForm(submitted(request, "import"), request.FILES if "import" in request.POST else None)
    if unanswered.is_valid():
        change_settings(study=study, by=request.user, **unanswered.cleaned_data)
        messages.success(request, "Saved.")
        return redirect(request.path)
    if upload.is_valid():
        with refusal_in(upload):
            file = upload.cleaned_data.pop("file")
            notes = import_answers(
                study=study, by=request.user, data=file.read(), filename=file.name, **upload.cleaned_data
            )
            messages.success(request, " ".join(notes))
            return redirect(request.path)
    if arm := next((each for each in arms if str(each.pk) == request.POST.get("remove")), None):
        remove_imported(arm=arm, by=request.user)
        return redirect(request.path)
    if isinstance(summary := DraftSummary.of(study).part_or_job("page", by=request.user), Job):
        return preparing_page(request, study, summary)
    rows = [
        (
            arm,
            summary["shown_by_arm"].get(str(arm.pk), 0),
            [(reason, count) for label, reason, count in summary["omissions"] if label == arm.label],
        )
        for arm in arms
    ]
    context = {"study": study, "source": key.source_of(study), "rows": rows, "unanswered": unanswered, "upload": upload}
    return render(request, "judging/answers.html", context)


@allow(Role.RESEARCHER)
def blank_table(request: ProjectRequest, study_id: UUID) -> HttpResponseBase:
    rows = blank_rows(study_of(request, study_id))
    if request.GET.get("format") == "csv":
        return attachment(csv_pieces(HEADER, rows), "answers.csv")
    return attachment(xlsx_pieces(HEADER, rows), "answers.xlsx")


@allow(Role.RESEARCHER)
def scan(request: ProjectRequest, study_id: UUID) -> HttpResponse:
    study = study_of(request, study_id)
    if study.status != Study.Status.DRAFT:
        return redirect(study)
    if request.method == "POST":
        with refusal_as_message(request):
            for finding, before in select(study).findings:
                choice, reason = request.POST.get(finding.id), request.POST.get(f"{finding.id}:reason", "").strip()
                if choice and (before is None or (before.choice, before.reason) != (choice, reason)):
                    decide(study=study, finding=finding, choice=choice, reason=reason, by=request.user)
            messages.success(request, "Your decisions are recorded.")
        return redirect(request.path if select(study).undecided else study.get_absolute_url())
    if isinstance(summary := DraftSummary.of(study).part_or_job("page", by=request.user), Job):
        return preparing_page(request, study, summary)
    return render(request, "judging/scan.html", {"study": study, "findings": summary["findings"]})


@allow(Role.RESEARCHER)
def settings(request: ProjectRequest, study_id: UUID) -> HttpResponse:
    study = study_of(request, study_id)
    arms = key.arms_of(study)
    form = SettingsForm(submitted(request), study, arms)
    if form.is_valid():
        with refusal_in(form):
            change_settings(study=study, by=request.user, **form.settings())
            key.describe_arms(study, {arm.pk: form.cleaned_data[str(arm.pk)] for arm in arms})
            messages.success(request, "Saved.")
            return redirect(study)
    return render(request, "judging/settings.html", {"study": study, "form": form, "groups": form.groups()})
