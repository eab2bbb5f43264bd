"""Form fields for choosing who is simulated and how, shared by chat and experiments."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django import forms

from characters.interviews.models import Participant
from characters.models import CharacterVersion
from characters.versions import current_versions
from simulacra_site.accounts.models import Project
from simulacra_site.errors import UserError
from simulacra_site.llm.defaults import chat_models
from simulacra_site.llm.models import LanguageModel
from simulation.agents import DEFAULT_PARAMETERS, Setup
from simulation.methods.registry import METHODS
from simulation.models import PromptSet
from simulation.people.finding import find_people, present, split_names
from simulation.subjects import CHARACTER, PERSON


class CharactersField(forms.ModelMultipleChoiceField[CharacterVersion]):
    widget = forms.CheckboxSelectMultiple

    def label_from_instance(self, obj: CharacterVersion) -> str:
        return obj.character.name


class SetupForm(forms.Form):
    characters = CharactersField(None, required=False)
    participants = forms.CharField(
        required=False, max_length=100_000, help_text="Numbers, codes or names, with commas between: 3, 10-25."
    )
    methods = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one method."},
    )
    models = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple, required=False, help_text="With none ticked, the first is used."
    )
    inner_model = forms.ChoiceField(
        label="Model for inner agents",
        required=False,
        help_text="MACM's, and the experts who read a transcript. They can use a cheaper model than the reply.",
    )
    temperature = forms.FloatField(
        min_value=0,
        max_value=2,
        required=False,
        initial=DEFAULT_PARAMETERS["temperature"],
        help_text="0 gives the likeliest words.",
    )
    top_p = forms.FloatField(
        label="Top-p", min_value=0.01, max_value=1, required=False, help_text="Empty leaves it to the model."
    )
    prompt_set = forms.ModelChoiceField(
        PromptSet.objects.none(), label="Prompts", required=False, empty_label="Built in"
    )

    def __init__(self, *args: Any, project: Project, kinds: Sequence[str] = (CHARACTER,), **options: Any) -> None:
        super().__init__(*args, **options)
        self.project = project
        self.offers_people = PERSON in kinds and present(project).exists()
        kinds = [kind for kind in kinds if kind != PERSON or self.offers_people]
        self.chat_models = {str(model.pk): model for model in chat_models()}
        choices = [(pk, f"{model} at {model.endpoint}") for pk, model in self.chat_models.items()]
        fields: dict[str, Any] = self.fields
        fields["methods"].choices = [
            (name, f"{name}: {method.description}") for name, method in METHODS.items() if method.subject_kind in kinds
        ]
        fields["characters"].queryset = current_versions(project)
        fields["prompt_set"].queryset = project.prompt_sets.all()
        fields["models"].choices, fields["models"].initial = choices, choices[0][0]
        fields["inner_model"].choices = [("", "The same model"), *choices]

    def clean_participants(self) -> list[Participant]:
        names = split_names(self.cleaned_data["participants"])
        try:
            return find_people(self.project, names) if names else []
        except UserError as error:
            raise forms.ValidationError(str(error)) from None

    @cached_property
    def offers_characters(self) -> bool:
        return current_versions(self.project).exists()

    @property
    def default_model(self) -> LanguageModel:
        return next(iter(self.chat_models.values()))

    def method_boxes(self) -> list[dict[str, Any]]:
        """For characters, then for people: the main methods apart from the variants, which a page folds away."""
        groups: dict[bool, dict[str, Any]] = {}
        hides_characters = self.offers_people and not self.offers_characters
        for box in self["methods"]:
            method = METHODS[box.data["value"]]
            if method.subject_kind == CHARACTER and hides_characters:
                continue
            for_people = method.subject_kind == PERSON
            group = groups.setdefault(for_people, {"for_people": for_people, "main": [], "variants": []})
            group["variants" if method.variant_of else "main"].append(box)
            if method.variant_of and box.data["selected"]:
                group["is_open"] = True
        return list(groups.values())

    def shared_choices(self) -> dict[str, Any]:
        data = self.cleaned_data
        return {
            "inner_model": self.chat_models.get(data["inner_model"]),
            "parameters": {name: data[name] for name in ("temperature", "top_p") if data[name] is not None},
            "prompt_set": data["prompt_set"],
        }

    def chosen_models(self) -> list[LanguageModel]:
        return [self.chat_models[pk] for pk in self.cleaned_data["models"]] or [self.default_model]

    def setups(self) -> list[Setup]:
        shared = self.shared_choices()
        return [
            Setup(method, model, **shared) for model in self.chosen_models() for method in self.cleaned_data["methods"]
        ]
