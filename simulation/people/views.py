"""The agents of real people: who has one, and what each is built from."""

from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from simulacra_site.accounts.access import ProjectRequest, allow
from simulacra_site.accounts.history import record_sightings
from simulacra_site.accounts.models import Role, Sighting
from simulacra_site.text import clean_text, whole_number
from simulation.models import Notes
from simulation.people.finding import present
from simulation.people.fitting import lack
from simulation.people.listing import PERSON_METHODS, fitting_methods, status_of, without_consent
from simulation.people.notes import EXPERTS, SUMMARY
from simulation.subjects import people_as_subjects

PEOPLE_A_PAGE = 50


@allow(Role.RESEARCHER)
def index(request: ProjectRequest) -> HttpResponse:
    people, words = present(request.project), clean_text(request.GET.get("q", "")).strip()
    if words:
        number = whole_number(words.casefold().removeprefix("participant").strip())
        people = people.filter(Q(number=number or 0) | Q(code__icontains=words) | Q(name__icontains=words))
    page = Paginator(people, PEOPLE_A_PAGE).get_page(request.GET.get("page"))
    unconsenting = without_consent(request.project)
    rows = [
        (each, "no consent yet", [])
        if each.pk in unconsenting
        else (each, status_of(each, subject), fitting_methods(subject))
        for each, subject in zip(page, people_as_subjects(page), strict=True)
    ]
    return render(request, "agents/index.html", {"page": page, "rows": rows, "words": words})


@allow(Role.RESEARCHER)
def person(request: ProjectRequest, participant_id: UUID) -> HttpResponse:
    participant = get_object_or_404(present(request.project), pk=participant_id)
    record_sightings(user=request.user, project=request.project, kind=Sighting.Kind.CHARACTER, targets=[participant.pk])
    [subject] = people_as_subjects([participant])
    # Notes on an older transcript may hold what the person has since taken back.
    written = Notes.objects.filter(transcript=subject.material["transcript"]).select_related("model")
    # A later try stands in for one that failed.
    latest = {each.digest: each for each in written.order_by("created_at")}
    notes = sorted(latest.values(), key=lambda each: (each.share_cut, [*EXPERTS, SUMMARY].index(each.kind)))
    context = {
        "participant": participant,
        "material": subject.material,
        "status": status_of(participant, subject),
        "methods": [(method, lack(method, subject)) for method in PERSON_METHODS],
        "notes": [each for each in notes if not each.share_cut],
        "lesioned": [each for each in notes if each.share_cut],
    }
    return render(request, "agents/person.html", context)
