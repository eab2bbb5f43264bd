"""Forms for accounts and invitations."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm
from django.contrib.auth.password_validation import validate_password

from simulacra_site.accounts import attempts
from simulacra_site.accounts.models import Project, Role, User


class SignInForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": "That address and password do not go together. Check both, or reset your password.",
    }

    def clean(self) -> dict[str, Any]:
        email = self.cleaned_data.get("username")
        if not (email and self.cleaned_data.get("password")):
            return self.cleaned_data
        assert self.request is not None
        _spend(attempts.SIGN_INS, attempts.client_of(self.request))
        with _guessing_for(email):
            return super().clean()


class ForgottenForm(forms.Form):
    email = forms.EmailField(label="E-mail address", max_length=254)


class ChangePasswordForm(PasswordChangeForm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        # It is not the first form on its page.
        del self.fields["old_password"].widget.attrs["autofocus"]

    def clean_old_password(self) -> str:
        with _guessing_for(str(self.user.get_username() or self.user.pk)):
            return super().clean_old_password()


class AccountForm(forms.ModelForm[User]):
    class Meta:
        model = User
        fields = ["name", "email"]
        labels = {"name": "Your name"}

    def clean_email(self) -> str:
        return str(self.cleaned_data["email"]).lower()


class OwnAccountForm(AccountForm):
    """Whoever sets the address can reset the password, so changing it takes the password."""

    current = forms.CharField(
        label="Your password, if you are changing the address",
        widget=forms.PasswordInput(attrs={"autocomplete": "current-password"}),
        strip=False,
        required=False,
    )

    def __init__(self, data: Any, *, instance: User) -> None:
        super().__init__(data, instance=instance)
        if not (instance.email and instance.has_usable_password()):
            del self.fields["current"]

    def clean_current(self) -> str:
        if self.cleaned_data.get("email", self.instance.email) != self.instance.email:
            with _guessing_for(self.instance.email or ""):
                if not self.instance.check_password(self.cleaned_data["current"]):
                    raise forms.ValidationError("Give your present password to change the address.")
        return ""


class NewAccountForm(AccountForm):
    password = forms.CharField(
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        strip=False,
        validators=[validate_password],
        help_text="At least 10 characters.",
    )


class RolesForm(forms.Form):
    roles = forms.MultipleChoiceField(choices=Role.choices, widget=forms.CheckboxSelectMultiple, required=False)


class InvitationForm(forms.Form):
    label = forms.CharField(label="Who is it for?", max_length=200)
    roles = forms.MultipleChoiceField(
        choices=Role.choices,
        widget=forms.CheckboxSelectMultiple,
        help_text="Researchers run experiments and studies. Reviewers approve characters. Judges only judge.",
    )


class ProjectForm(forms.ModelForm[Project]):
    class Meta:
        model = Project
        fields = ["name"]
        labels = {"name": "Name of the new project"}

    def clean_name(self) -> str:
        """Commands find a project by its name in any case."""
        name: str = self.cleaned_data["name"]
        if Project.objects.filter(name__iexact=name).exists():
            raise forms.ValidationError("There is a project of that name already.")
        return name


def _spend(allowance: attempts.Allowance, who: str) -> None:
    try:
        allowance.spend(who)
    except attempts.TooManyAttempts as error:
        raise forms.ValidationError(str(error)) from None


@contextmanager
def _guessing_for(email: str) -> Iterator[None]:
    """The attempt counts unless the block ends without an error."""
    _spend(attempts.PASSWORDS, email)
    yield
    attempts.PASSWORDS.restore(email)
