"""The lab that the tour visits: that of the sample backup, with a run of each instrument and people in every role."""

from dataclasses import dataclass
from typing import Any

from django.urls import reverse

from characters.versions import current_versions
from experiments.instruments.registry import INSTRUMENTS
from experiments.launching import launch_run
from simulacra_site.accounts.models import Project, User
from simulacra_site.dashboard.sample_characters import load_sample_characters
from simulacra_site.llm.models import Endpoint, LanguageModel
from tests.backup.known import RESEARCHER
from tests.backup.sample_lab import build_lab
from tests.factories import finish_jobs, make_user
from tests.privacy.banking import join
from tests.validation.building import bring_in, launch, shelve

ANSWERS = "id,wave,pet,garden,calm,hours\n" + "".join(
    f"H{n},{wave},{['Cat', 'Dog'][(n + wave * (n == 2)) % 2]},{['Yes', 'No'][n % 3 == 0]},"
    f"{['Disagree', 'Neutral', 'Agree'][n % 3]},{5 + (n + wave) % 4}\n"
    for n in range(6)
    for wave in (1, 2)
)


@dataclass
class Lab:
    project: Project
    researcher: User
    reviewer: User
    administrator: User
    # Runs by instrument. "validation" is that of people whose own answers are known.
    runs: dict[str, Any]

    def url(self, name, *arguments):
        return reverse(name, args=[self.project.pk, *arguments])

    def cast(self):
        return list(current_versions(self.project).filter(character__name__in=["Odile Marsh", "Tomas Reyl"]))


def furnish(project, model):
    build_lab(project, model)
    Endpoint.objects.update(is_retired=False)
    LanguageModel.objects.filter(name="fake-chat").update(context_tokens=32_000)
    researcher = User.objects.get(email=RESEARCHER)
    administrator = User.objects.create_user(name="Administrator", is_administrator=True)
    lab = Lab(project, researcher, make_user(project, "reviewer", name="Rhea Viewer"), administrator, {})
    load_sample_characters(project)
    for name in sorted(INSTRUMENTS.keys() - {"questionnaire"}):
        methods = ["none", "prompt"] if name in ("self-report", "scenarios") else ["prompt"]
        design = {"instrument": name, "versions": lab.cast(), "methods": methods}
        options = {"items_per_cell": 1} if name == "jung" else {}
        lab.runs[name] = launch_run(project=project, started_by=researcher, options=options, **design)

    people = [*join(project, 14, tier=3), *join(project, 11, tier=3, gender="male")][11:17]
    for number, person in enumerate(people):
        person.code = f"H{number}"
        person.save()
    shelve(researcher)
    bring_in(researcher, ANSWERS)
    lab.runs["validation"] = launch(researcher, "Home", ["demographic", "persona"], participants=people)
    finish_jobs()
    return lab
