"""The forms of the import and export pages."""

from typing import Any

from django import forms

from characters.versions import current_versions
from simulacra_site.accounts.models import Project, User
from simulacra_site.errors import UserError
from simulacra_site.transfer import limits
from simulacra_site.transfer.repositories import Repository

TOO_LARGE = (
    f"That is larger than {limits.megabytes(limits.MOST_ARCHIVE_BYTES)}. Zip only the data, or import it in parts."
)


class UploadForm(forms.Form):
    file = forms.FileField(
        label="A zip or JSONL file",
        help_text=f"Up to {limits.megabytes(limits.MOST_ARCHIVE_BYTES)} and {limits.MOST_FILES:,} files.",
        widget=forms.FileInput({"data-most-bytes": limits.MOST_ARCHIVE_BYTES, "data-too-large": TOO_LARGE}),
        error_messages={"required": "Choose a file or a folder first."},
    )

    def clean_file(self) -> Any:
        if self.cleaned_data["file"].size > limits.MOST_ARCHIVE_BYTES:
            raise forms.ValidationError(TOO_LARGE)
        # Its name may be a person's, and this page keeps the names of what it was sent.
        if self.cleaned_data["file"].name.casefold().endswith((".vtt", ".srt", ".docx")):
            raise forms.ValidationError("If this is a transcript, import it under Transcripts, “Import transcripts”.")
        return self.cleaned_data["file"]


class RepositoryForm(forms.Form):
    url = forms.CharField(
        label="Address of a public git repository",
        help_text="The published characters are at https://github.com/hasakiXie123/Human-Simulacra",
        max_length=2000,
        widget=forms.URLInput,
    )

    def __init__(self, data: Any = None, *, user: User, **options: Any) -> None:
        super().__init__(data, **options)
        self.user = user

    def clean_url(self) -> str:
        url: str = self.cleaned_data["url"]
        try:
            Repository.at(url, asked_by=self.user)
        except UserError as error:
            raise forms.ValidationError(str(error)) from None
        return url


class ExportForm(forms.Form):
    characters = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple, error_messages={"required": "Tick at least one character."}
    )
    layout = forms.ChoiceField(
        label="Format",
        widget=forms.RadioSelect,
        initial="published",
        choices=[
            ("published", "The published Human Simulacra layout: folders of stories, memories and questions"),
            ("jsonl", "JSONL: one whole character on each line"),
        ],
    )

    def __init__(self, *args: Any, project: Project, ticked: list[str], **options: Any) -> None:
        super().__init__(*args, **options)
        self.versions = {str(version.character_id): version for version in current_versions(project)}
        field = self.fields["characters"]
        assert isinstance(field, forms.MultipleChoiceField)
        field.choices = [(key, version.character.name) for key, version in self.versions.items()]
        field.initial = ticked or list(self.versions)
