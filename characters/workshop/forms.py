"""The workshop's forms, other than the review page's."""

from collections.abc import Sequence
from random import Random
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.text import Truncator

from characters.content import Profile
from characters.workshop import shapes
from characters.workshop.amendments import AMENDABLE
from characters.workshop.drafts import MOST_CANDIDATES, MOST_ROUNDS, REVIEW_EVERY, ROUNDS
from characters.workshop.drawing import PERCEIVING, PINS, draw_birth_date, draw_ranking, draw_traits, read_pins
from characters.workshop.passages import Passage
from characters.workshop.pool_data import Pools
from simulacra_site.errors import UserError
from simulacra_site.text import clean_text

LARGEST_SEED = 10**12


class RoundsForm(forms.Form):
    rounds = forms.IntegerField(
        label="Rounds of story",
        initial=ROUNDS,
        min_value=0,
        max_value=MOST_ROUNDS,
        help_text="Each round expands one paragraph by about 220 words, in three model calls. The study used 50.",
    )
    review_every = forms.IntegerField(
        label="Rounds between reviews", initial=REVIEW_EVERY, min_value=1, max_value=MOST_ROUNDS
    )


class DrawForm(forms.Form):
    count = forms.IntegerField(
        label="Candidates",
        initial=1,
        min_value=1,
        max_value=MOST_CANDIDATES,
        help_text="One goes straight to review. Several go to a board, where you choose among them.",
    )
    seed = forms.IntegerField(
        required=False,
        min_value=0,
        max_value=LARGEST_SEED,
        help_text="The same seed and pools draw the same people. Leave it empty for a new one.",
    )


class PinsForm(forms.Form):
    age = forms.CharField(required=False, max_length=20, help_text="Such as 34, or 30-39.")
    gender = forms.CharField(required=False, max_length=200)
    occupation = forms.CharField(required=False, max_length=200)
    family = forms.CharField(required=False, max_length=200)
    education = forms.CharField(required=False, max_length=200)
    hobby = forms.CharField(label="One of the hobbies", required=False, max_length=200)
    short_term_goal = forms.CharField(label="One of the short-term goals", required=False, max_length=200)
    long_term_goal = forms.CharField(label="Long-term goal", required=False, max_length=200)
    dominant = forms.ChoiceField(
        label="Dominant function", required=False, choices=[("", "Any"), *((each, each) for each in PERCEIVING)]
    )

    def __init__(self, *args: Any, pools: Pools) -> None:
        super().__init__(*args)
        self.suggestions = suggest(self, pools)

    def clean_age(self) -> str:
        try:
            return read_pins({"age": self.cleaned_data["age"]}).get("age", "")
        except UserError as error:
            raise forms.ValidationError(str(error)) from None

    @property
    def pins(self) -> dict[str, str]:
        return {name: self.cleaned_data[name] for name in PINS}


class BoardForm(forms.Form):
    PUBLISHED_CAST = 11

    size = forms.IntegerField(label="How many to suggest", min_value=1, max_value=200, required=False)
    with_cast = forms.BooleanField(label="Count the project’s other characters too", initial=True, required=False)

    def __init__(self, *args: Any, among: int, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["size"].initial = min(self.PUBLISHED_CAST, max(1, among // 2))


class ProfileForm(forms.Form):
    """A character entered by hand. What is left empty of the birth date and the personality is drawn."""

    DRAWN_IF_EMPTY = {
        "birth_date": "As in 1990-04-27. Leave it empty for one that fits the age.",
        "ranking": "The eight functions, strongest first, as in Se Ti Fi Ni Te Si Ne Fe. "
        "Leave it and the traits empty to draw both.",
        "traits": "In the first person, one a line. Leave it empty to draw twenty that fit the ranking.",
    }

    def __init__(self, *args: Any, pools: Pools) -> None:
        super().__init__(*args)
        self.pools = pools
        for name, field in shapes.FACT_FIELDS.items():
            self.fields[name] = forms.CharField(
                label=field.label,
                help_text=self.DRAWN_IF_EMPTY.get(name, field.hint),
                required=name not in self.DRAWN_IF_EMPTY,
                widget=forms.Textarea({"rows": 3}) if name in shapes.LISTED else forms.TextInput,
            )
        self.order_fields(["name"])
        self.suggestions = suggest(self, pools)

    def _given(self) -> list[Passage]:
        filled = ((name, text) for name, text in self.cleaned_data.items() if text)
        return [Passage(id=name, fields={"text": clean_text(text)}) for name, text in filled]

    def clean(self) -> None:
        for passage in self._given():
            if fault := shapes.fault_in(shapes.Kind.PROFILE, passage):
                self.add_error(passage.id, fault)

    @property
    def profile(self) -> Profile:
        facts, random = shapes.read_facts(self._given()), Random()
        facts.setdefault("birth_date", draw_birth_date(facts["age"], random, timezone.localdate()))
        # Traits of one's own with no ranking imply none.
        if "traits" not in facts:
            facts["traits"] = draw_traits(self.pools, facts.setdefault("ranking", draw_ranking(random)), random)
        return Profile(**facts)


class PolicyForm(forms.Form):
    two_approvals = forms.BooleanField(label="Every stage needs two reviewers’ approval", required=False)
    no_own_edits = forms.BooleanField(label="An edit must be approved by someone else", required=False)
    model_checks = forms.BooleanField(
        label="A model checks all new text for bias, harm, contradiction and poor fit",
        required=False,
        help_text="One more call for each new paragraph, memory or question. Otherwise a reviewer can ask for this.",
    )


class AttributeForm(forms.Form):
    name = forms.ChoiceField(label="What to change", choices=list(AMENDABLE.items()))
    value = forms.CharField(label="The new entry", max_length=200)


class ExperienceForm(forms.Form):
    text = forms.CharField(label="What happened", max_length=10_000, widget=forms.Textarea({"rows": 4}))
    after = forms.TypedChoiceField(label="Where in the story", coerce=int)
    as_typed = forms.BooleanField(
        label="Use my words as they stand", required=False, help_text="Otherwise a model tells it, in one call."
    )

    def __init__(self, *args: Any, paragraphs: Sequence[str]) -> None:
        super().__init__(*args)
        self.initial["after"] = len(paragraphs)
        places = [(n, f"After {n}. {Truncator(text).words(9)}") for n, text in enumerate(paragraphs, 1)]
        self.fields["after"].choices = [(0, "At the beginning"), *places]  # type: ignore[attr-defined]


class LinesForm(forms.Form):
    """A box for each of some lists, one entry a line."""

    seen = forms.IntegerField(widget=forms.HiddenInput, min_value=0, max_value=10**9)

    def __init__(self, *args: Any, lists: dict[str, list[str]], seen: int) -> None:
        super().__init__(*args)
        self.initial["seen"] = seen
        self.boxes = {f"list_{number}": label for number, label in enumerate(lists)}
        for name, label in self.boxes.items():
            widget = forms.Textarea({"rows": min(len(lists[label]) + 2, 24)})
            self.fields[name] = forms.CharField(
                label=label, initial="\n".join(lists[label]), required=False, widget=widget
            )

    @property
    def lists(self) -> dict[str, list[str]]:
        return {label: self.cleaned_data[name].splitlines() for name, label in self.boxes.items()}


def suggest(form: forms.Form, pools: Pools) -> dict[str, list[str]]:
    """Offer the pools' entries as one types, and return the lists for the page to hold."""
    lists = {
        "gender": pools.genders,
        "occupation": pools.occupations,
        "family": pools.families,
        "education": pools.education,
        "hobby": pools.hobbies,
        "short_term_goal": pools.short_term_goals,
        "long_term_goal": pools.long_term_goals,
    }
    offered = {name: entries for name, entries in lists.items() if name in form.fields}
    for name in offered:
        form.fields[name].widget.attrs["list"] = f"pool-{name}"
    return offered
