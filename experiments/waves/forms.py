"""The researcher's forms for a survey."""

from typing import Any

from django import forms

from characters.interviews.models import Participant, Population
from experiments.instruments.attitudes import Attitudes
from experiments.instruments.registry import INSTRUMENTS
from experiments.library.models import USED_BY, Kind
from experiments.library.shelf import offered
from experiments.waves.models import Part
from experiments.waves.parts import frozen_part
from experiments.waves.surveys import GAP_DAYS
from simulacra_site.accounts.models import Project
from simulacra_site.llm.models import Endpoint

_BUILT_IN = (Attitudes.name, "big-five", "games", "replications", "jung", "scenarios")


class WhoForm(forms.Form):
    population = forms.ModelChoiceField(
        Population.objects.none(), label="Who takes it", required=False, empty_label="Every participant in the project"
    )

    def __init__(self, *args: Any, project: Project, **options: Any) -> None:
        super().__init__(*args, **options)
        self.project = project
        self.fields["population"].queryset = Population.objects.filter(project=project)  # type: ignore[attr-defined]

    def participants(self) -> list[Participant]:
        population = self.cleaned_data["population"]
        return list(population.members.all() if population else self.project.participants.all())


class SurveyForm(WhoForm):
    name = forms.CharField(max_length=200, help_text="Participants see it, so let it give no hypothesis away.")
    instruments = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        help_text="They are asked in this order, and in the wording that they have now.",
        error_messages={"required": "Choose at least one instrument."},
    )
    gap_days = forms.IntegerField(
        label="Days between the waves",
        initial=GAP_DAYS,
        required=False,
        min_value=0,
        max_value=3650,
        help_text="Counted for each person from when they finish the first. Empty asks only one wave.",
    )
    study = forms.ChoiceField(label="Replications: which experiments", initial="all")
    items_per_cell = forms.IntegerField(
        label="Jung test: descriptions of each function at each rank",
        help_text="1 makes 64 questions, and 10 makes 640.",
        initial=1,
        min_value=1,
        max_value=100,
    )
    scenarios = forms.IntegerField(label="Scenarios: how many for each person", initial=5, min_value=1)

    def __init__(self, *args: Any, project: Project, **options: Any) -> None:
        super().__init__(*args, project=project, **options)
        self.offers: dict[str, tuple[str, dict[str, str]]] = {}
        choices = []
        for kind in (Kind.QUESTIONNAIRE, Kind.INVENTORY, Kind.SCENARIOS):
            instrument, option = USED_BY[kind]
            for version in offered(project, kind):
                self.offers[str(version.pk)] = instrument, {option: version.handle}
                choices.append((str(version.pk), f"{version} ({version.holds})"))
        self.offers |= {name: (name, {}) for name in _BUILT_IN}
        fields: dict[str, Any] = self.fields
        fields["instruments"].choices = [*choices, *((name, INSTRUMENTS[name].title) for name in _BUILT_IN)]
        fields["study"].choices = INSTRUMENTS["replications"].Options.base_fields["study"].choices  # type: ignore[attr-defined]

    def parts(self) -> list[Part]:
        data, parts = self.cleaned_data, []
        for name, options in (offer for key, offer in self.offers.items() if key in data["instruments"]):
            own = INSTRUMENTS[name].Options.base_fields.keys() & {"study", "items_per_cell", "scenarios"}
            parts.append(frozen_part(self.project, name, {**options, **{each: data[each] for each in own}}))
        return parts


class ConsentWordingForm(forms.Form):
    wording = forms.CharField(
        widget=forms.Textarea(attrs={"rows": 18}),
        max_length=50_000,
        help_text="The suggested text is model-written. Fill in what stands in [[double brackets]], and have your "
        "ethics board approve it.",
    )
    endpoints = forms.ModelMultipleChoiceField(
        Endpoint.objects.order_by("base_url"),
        label="Where their material may be sent, to run their agents",
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text="A sentence that names each is added to the form. With none, their agents cannot be run.",
    )
