"""What `simulacra agreement` does, as a page. The file is read and not kept."""

import json
import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from experiments.reports.downloads import download
from experiments.reports.on_page import shown_sections
from experiments.reports.values import Section
from simulacra_site.accounts.access import ProjectRequest, allow, even_if_archived
from simulacra_site.accounts.models import Role
from simulacra_site.errors import UserError
from simulacra_site.tables.limits import MOST_BYTES
from simulacra_site.tables.ratings import RatingsTable, read_ratings
from simulacra_site.text import counted

if TYPE_CHECKING:
    from simulacra_site.stats.agreement import Agreement

MOST_PAIRS_SHOWN = 100
_RECOGNISE = ("", "Recognise it")


class LinesField(forms.CharField):
    """One name to a line, since a column's name may hold a comma."""

    widget = forms.Textarea(attrs={"rows": 2})

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class AgreementForm(forms.Form):
    """The labels are the options' names in the reader's messages."""

    file = forms.FileField(
        label="A table of ratings",
        help_text=f"CSV, TSV or XLSX, up to {MOST_BYTES // 10**6} MB. It is read and not kept.",
        error_messages={"required": "Choose a file first."},
    )
    layout = forms.ChoiceField(
        choices=[
            _RECOGNISE,
            ("wide", "Wide: a row for each target"),
            ("long", "Long: a row for each rating"),
            ("transposed", "Transposed: a row for each rater"),
        ]
    )
    header = forms.ChoiceField(
        choices=[_RECOGNISE, ("yes", "Header: the first row holds names"), ("no", "No header: it holds ratings")]
    )
    target = LinesField(help_text="The columns that name the targets, by name or number, one to a line.")
    rater = LinesField(help_text="In a long table, the raters’ column. In a wide one, each rater’s, one to a line.")
    no_target = forms.BooleanField(label="No target: every column is a rater")
    rating = forms.CharField(help_text="The column of ratings in a long table.")
    sheet = forms.CharField(help_text="The name of the workbook’s sheet.")
    decimal = forms.ChoiceField(choices=[_RECOGNISE, (".", "A point: 1.5"), (",", "A comma: 1,5")])
    missing = LinesField(help_text="What means no rating, such as 99, one to a line. NA always does.")
    wanted = forms.CharField(
        label="Wanted ICCs", help_text="To say how many raters would reach each.", initial="0.7 0.8 0.9", max_length=100
    )

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        for name, field in self.fields.items():
            field.required = name == "file"

    def clean_wanted(self) -> list[float]:
        words = re.split(r"[,;]?\s+|;|,(?=0?\.)", self.cleaned_data["wanted"] or self.fields["wanted"].initial)
        if not all(re.fullmatch(r"0?[.,]0{0,2}[1-9]\d{0,2}", word) for word in words):
            raise forms.ValidationError("Wanted ICCs are numbers between 0 and 1, with spaces between: 0.7 0.8.")
        return [float(word.replace(",", ".")) for word in words]

    def table(self) -> RatingsTable:
        given = self.cleaned_data
        if given["target"] and given["no_target"]:
            raise UserError("A target column is named, and “No target” is ticked. Keep one of the two.")
        return read_ratings(
            given["file"].read(MOST_BYTES + 1),
            given["file"].name,
            header={"yes": True, "no": False}.get(given["header"]),
            target=() if given["no_target"] else given["target"] or None,
            rater=given["rater"],
            missing=given["missing"],
            **{name: given[name] or None for name in ("layout", "rating", "sheet", "decimal")},
        )


@allow(Role.RESEARCHER)
@even_if_archived
def agreement_page(request: ProjectRequest) -> HttpResponse:
    form = AgreementForm(*((request.POST, request.FILES) if request.method == "POST" else ()))
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        # SciPy takes a second to import, which starting the site should not wait for.
        from simulacra_site.stats import agreement as stats

        try:
            table = form.table()
            ratings = (stats.Rating(each.target, each.rater, each.value) for each in table.records)
            found = stats.agreement(ratings, wanted=form.cleaned_data["wanted"])
        except UserError as error:
            form.add_error(None, str(error))
        else:
            if name := request.POST.get("download"):
                return _file(name, found, table)
            context |= _shown(found, table)
    return render(request, "dashboard/agreement.html", context)


def _shown(found: "Agreement", table: RatingsTable) -> dict[str, Any]:
    section = _section(replace(found, pairs=found.pairs[:MOST_PAIRS_SHOWN]))
    [shown] = shown_sections([section], downloads="", link=lambda behind: "")
    # Nothing is kept to link to, so downloads are buttons that send the file again.
    for part in (*shown["charts"], *shown["tables"]):
        part["files"] = []
    counts = counted(found.targets, "target"), counted(found.raters, "rater"), counted(found.ratings, "rating")
    return {
        "sections": [shown],
        "reading": [f"{', '.join(counts)}.", *table.notes],
        "tables": [each.key for each in section.tables],
        "more_pairs": max(len(found.pairs) - MOST_PAIRS_SHOWN, 0),
    }


def _section(found: "Agreement") -> Section:
    from judging.report import agreement_tables as parts

    has_icc = any(icc.value is not None for icc in (found.headline, *found.icc.values()))
    tables = [
        *([parts.forms_table(found, "icc")] if has_icc else []),
        *([parts.other_figures_table(found, "alpha")] if found.alpha.nominal is not None else []),
        *([parts.pairs_table(found, "pairs")] if found.pairs else []),
    ]
    charts = [parts.forms_chart(found, "forms")] if has_icc else []
    return Section("Agreement", parts.headline_sentence(found), charts, tables, notes=parts.agreement_notes(found))


def _file(name: str, found: "Agreement", table: RatingsTable) -> HttpResponse:
    if name != "all.json":
        return download([_section(found)], name, prefix="agreement")
    document = {**found.as_json(), "file": {"layout": table.layout, "notes": table.notes}}
    headers = {"Content-Disposition": 'attachment; filename="agreement.json"'}
    return HttpResponse(json.dumps(document, indent=2, allow_nan=False), "application/json", headers=headers)
