"""A researcher's forms for a study."""

import re
from typing import Any

from django import forms
from django.core.validators import validate_email

from experiments.models import Run
from judging.key import Arm
from judging.models import SCORING, WRITING, Judge, Side, Study
from judging.opening import MOST_OPTIONS
from judging.pool import MOST_JUDGES
from judging.studies import judgeable_runs
from judging.tasks import MOST_STATEMENTS
from simulacra_site.accounts.models import Project, Role, User
from simulacra_site.accounts.roles import members
from simulacra_site.tables.limits import MOST_BYTES
from simulacra_site.text import clean_text

LONGEST_LINE = 250
_ADDRESS = re.compile(r"[^\s<>,;]*@[^\s<>,;]*")
_SIDES = [("", "Either: let the draw decide"), *Side.choices]


class LongText(forms.CharField):
    def __init__(self, *, rows: int, max_length: int = 20_000, **options: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows}), max_length=max_length, **options)

    def to_python(self, value: Any) -> str:
        return clean_text(super().to_python(value) or "")


class Scale(LongText):
    def __init__(self, *, label: str) -> None:
        advice = f"From 3 to {MOST_OPTIONS} labels, one on each line, lowest first. They map evenly to 0 to 50 points."
        super().__init__(rows=6, label=label, help_text=advice)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        labels = [line.strip() for line in super().clean(value).split("\n") if line.strip()]
        if not 3 <= len(labels) <= MOST_OPTIONS or len(set(labels)) < len(labels):
            raise forms.ValidationError(f"Give from 3 to {MOST_OPTIONS} different labels, one on each line.")
        if max(map(len, labels)) > 60:
            raise forms.ValidationError("Keep each label to 60 characters.")
        return labels


class NewStudyForm(forms.Form):
    run = forms.ModelChoiceField(Run.objects.none(), label="The scenarios run to judge", empty_label=None)
    name = forms.CharField(max_length=200, required=False, help_text="Judges never see it. By default, the run’s.")
    repetition = forms.IntegerField(
        min_value=1, initial=1, help_text="Where the run put each scenario more than once, which time to judge."
    )

    def __init__(self, data: Any, project: Project, **options: Any) -> None:
        super().__init__(data, **options)
        self.fields["run"].queryset = runs = judgeable_runs(project)  # type: ignore[attr-defined]
        if not runs.filter(repeats__gt=1).exists():
            del self.fields["repetition"]


class SettingsForm(forms.Form):
    name = forms.CharField(max_length=200, help_text="Judges never see it.")
    fewest_statements = forms.IntegerField(
        label="Fewest statements from an observer", min_value=1, max_value=MOST_STATEMENTS
    )
    pass_mark = forms.IntegerField(
        label="Readers’ pass mark, per cent",
        min_value=0,
        max_value=100,
        help_text="On the character’s self-report questions that need the story, with the story open. 0 for no test.",
    )
    check_percent = forms.IntegerField(
        label="Attention checks, per cent",
        min_value=0,
        max_value=25,
        help_text="Extra items that ask for a given score. They count in no score or ICC.",
    )
    repeat_percent = forms.IntegerField(
        label="Hidden repeats, per cent",
        min_value=0,
        max_value=50,
        help_text="Items shown a second time, to see whether a judge agrees with themselves. They count in no score.",
    )
    guesses = forms.IntegerField(
        label="Guesses from each observer",
        min_value=0,
        max_value=50,
        help_text="After all else, observers guess where this many answers came from, as a test of the blinding.",
    )
    fit_scale = Scale(label="Scale for description scoring")
    similarity_scale = Scale(label="Scale for similarity scoring")
    consent = LongText(rows=10, label="Consent", help_text="Replace it with the text that your ethics board approved.")

    def __init__(self, data: Any, study: Study, arms: list[Arm]) -> None:
        super().__init__(data, initial={name: getattr(study, name) for name in self.base_fields})
        self.arms = arms
        for kind in (*WRITING, *SCORING):
            self.fields[kind] = LongText(rows=10, label=kind.label, initial=study.guidelines[kind])
        for arm in arms:
            self.fields[str(arm.pk)] = forms.CharField(label=arm.label, max_length=200, initial=arm.description)

    def groups(self) -> dict[str, list[forms.BoundField]]:
        names = {
            "general": ["name", "fewest_statements", "pass_mark", "check_percent", "repeat_percent", "guesses"],
            "sources": [str(arm.pk) for arm in self.arms],
            "scales": ["fit_scale", "similarity_scale"],
            "texts": ["consent", *WRITING, *SCORING],
        }
        return {group: [self[name] for name in fields] for group, fields in names.items()}

    def settings(self) -> dict[str, Any]:
        guidelines = {kind.value: self.cleaned_data[kind] for kind in (*WRITING, *SCORING)}
        return {name: self.cleaned_data[name] for name in self.base_fields} | {"guidelines": guidelines}


class UnansweredForm(forms.Form):
    unanswered = forms.ChoiceField(
        label="Where an answer was refused, cut off or is missing",
        choices=Study.Unanswered,
        widget=forms.RadioSelect,
        help_text="It is never scored as zero, and the report says how many there were.",
    )


class ImportForm(forms.Form):
    label = forms.CharField(label="Name of the method", max_length=200)
    origin = forms.CharField(label="Where the answers came from", max_length=500, help_text="The report prints this.")
    file = forms.FileField(label="CSV or XLSX file", help_text="With the columns character, scenario and answer.")

    def clean_file(self) -> Any:
        if self.cleaned_data["file"].size > MOST_BYTES:
            raise forms.ValidationError(f"The file is over {MOST_BYTES // 10**6} MB, which is the limit.")
        return self.cleaned_data["file"]


class PeopleForm(forms.Form):
    people = LongText(
        rows=4,
        max_length=MOST_JUDGES * (LONGEST_LINE + 1),
        label="Names",
        required=False,
        help_text="One judge on each line, with an e-mail address if you have one: Ada Okafor, ada@example.org",
    )
    accounts = forms.ModelMultipleChoiceField(
        User.objects.none(), label="People with an account", required=False, widget=forms.CheckboxSelectMultiple
    )
    side = forms.ChoiceField(
        choices=_SIDES, required=False, help_text="Observers read the answers. Readers read the life stories."
    )

    def __init__(self, data: Any, study: Study) -> None:
        super().__init__(data)
        known = members(study.project, Role.JUDGE).exclude(pk__in=study.judges.exclude(user=None).values("user"))
        self.fields["accounts"].queryset = known  # type: ignore[attr-defined]
        if not known.exists():
            del self.fields["accounts"]

    def clean_people(self) -> list[tuple[str, str]]:
        people = []
        for number, line in enumerate(self.cleaned_data["people"].split("\n"), 1):
            addresses = _ADDRESS.findall(line)
            name = _ADDRESS.sub("", line).strip(' \t,;<>"')
            try:
                for address in addresses:
                    validate_email(address)
            except forms.ValidationError:
                raise forms.ValidationError(f"Line {number}: “{address}” is not an e-mail address.") from None
            if len(addresses) > 1 or len(line) > LONGEST_LINE:
                raise forms.ValidationError(f"Line {number} has more than one person on it. Give each a line.")
            if name or addresses:
                people.append((name, "".join(addresses)))
        return people

    def clean(self) -> None:
        if not self.errors and not self.cleaned_data["people"] and not self.cleaned_data.get("accounts"):
            self.add_error("people", "Give at least one name.")


class RecruitingForm(forms.Form):
    places = forms.IntegerField(label="Places to add", min_value=0, max_value=MOST_JUDGES, initial=0)
    completion_code = forms.CharField(
        max_length=60, required=False, help_text="Each judge is shown it when all their tasks are done."
    )


class DrawForm(forms.Form):
    per_side = forms.IntegerField(label="Judges a side", min_value=2, max_value=10)
    seed = forms.IntegerField(min_value=0, max_value=2**31 - 1)


class ReasonForm(forms.Form):
    reason = LongText(rows=2, max_length=2000, help_text="The report prints it, so leave out names.")


class RemovalForm(ReasonForm):
    successor = forms.ModelChoiceField(
        Judge.objects.none(), label="Who takes over?", required=False, empty_label="Nobody yet, or someone new"
    )
    name = forms.CharField(label="If someone new, their name", max_length=200, required=False)
    email = forms.EmailField(label="and e-mail address", required=False)

    def __init__(self, data: Any, judge: Judge) -> None:
        super().__init__(data, prefix="removal")
        others = judge.study.judges.filter(left_at=None, excluded_at=None, is_shadow=False, side__in=["", judge.side])
        self.fields["successor"].queryset = others.exclude(pk=judge.pk)  # type: ignore[attr-defined]
