"""What the researcher's pages share."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from judging import key
from judging.models import Study
from simulacra_site.accounts.access import ProjectRequest
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Sighting
from simulacra_site.errors import UserError
from simulacra_site.jobs.models import Job


def study_of(request: ProjectRequest, study_id: UUID) -> Study:
    """Whoever looks at a study can see what it compares, which counts as having seen its run."""
    study = get_object_or_404(request.project.studies.exclude(status=Study.Status.DISCARDED), pk=study_id)
    run_id = key.source_of(study).run_id
    record_sightings(user=request.user, project=request.project, kind=Sighting.Kind.RUN, targets=[run_id])
    return study


@contextmanager
def refusal_in(form: forms.BaseForm) -> Iterator[None]:
    """Undo the block if a rule refuses it, and show why in the form, with what was typed."""
    try:
        with transaction.atomic():
            yield
    except UserError as error:
        form.add_error(None, str(error))


@contextmanager
def refusal_as_message(request: ProjectRequest) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        messages.error(request, str(error))


def preparing_page(request: ProjectRequest, study: Study, job: Job) -> HttpResponse:
    return render(request, "judging/preparing.html", {"study": study, "preparing": job})
