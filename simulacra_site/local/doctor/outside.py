"""Checks of what lies outside: the site's own address, the models' endpoints, and the mail server."""

import os
import smtplib
import ssl
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import httpx2
from django.conf import settings
from django.core.mail import get_connection
from django.urls import reverse

from simulacra_site.accounts.mail import mail_is_set_up, send_mail
from simulacra_site.errors import UserError
from simulacra_site.llm.keys import decrypt_key
from simulacra_site.local.doctor.findings import Finding, fine, problem, warning

if TYPE_CHECKING:
    from simulacra_site.llm.models import LanguageModel

PATIENCE_SECONDS = 10
LOCAL_HOSTS = ("127.0.0.1", "localhost", "::1")


def address() -> Finding:
    url = settings.BASE_URL
    if not os.environ.get("SIMULACRA_BASE_URL"):
        return fine("Address", "None is set, so links work on this computer only.")
    if url.startswith("http://") and urlsplit(url).hostname not in LOCAL_HOSTS:
        found = f"{url} sends passwords and links unencrypted, and browsers allow it no microphone."
        return problem("Address", found, "Put a proxy with TLS in front, and set SIMULACRA_BASE_URL to its address.")
    if settings.DEBUG:
        return problem("Address", "Error pages show the program's insides to anyone.", "Unset SIMULACRA_DEBUG.")
    page = url + reverse("accounts:sign-in")
    try:
        response = httpx2.get(page, timeout=PATIENCE_SECONDS)
    except httpx2.HTTPError as error:
        if "CERTIFICATE" in str(error):
            mend = "Give the proxy a current certificate for that name, with its chain."
            return problem("Address", f"The certificate of {url} is not trusted.", mend)
        return warning(
            "Address", f"{url} does not answer from here.", "Start Simulacra and its proxy, if they are not up."
        )
    if response.headers.get("location") == page:
        return problem("Address", f"{url} redirects to itself.", "Have the proxy send `X-Forwarded-Proto: https`.")
    if response.status_code != 200 or "x-request-id" not in response.headers:
        found = f"{url} answers with {response.status_code}, and not with Simulacra's sign-in page."
        return problem(
            "Address", found, "Check that `simulacra web` runs, and that the proxy passes on the Host header."
        )
    return fine("Address", f"{url} serves the sign-in page.")


def models(*, call: bool, can_embed: bool) -> Iterator[Finding]:
    """The two defaults, and every other model that can be picked from an endpoint."""
    from simulacra_site.llm.defaults import chat_models, embedding_models

    for subject, listed in (("Chat model", chat_models), ("Embedding model", embedding_models)):
        try:
            default, *others = listed()
        except UserError as error:
            yield problem(subject, str(error))
            continue
        if default.endpoint.is_embedded:
            yield _embedded(subject, default, can_embed=can_embed)
        for model in (default, *others):
            if not model.endpoint.is_embedded:
                found = _called(subject, model) if call else _listed(subject, model)
                # Work can go on without a model that is not the default.
                yield warning(subject, found.found, found.mend) if found.is_problem and model != default else found


def _embedded(subject: str, model: "LanguageModel", *, can_embed: bool) -> Finding:
    if can_embed:
        return fine(subject, f"{model.name} runs on this computer, and is loaded when it is needed.")
    found = f"The default, {model.name}, runs only under `simulacra up`, and the workers were started without it."
    return problem(subject, found, "Choose a model of an endpoint as the default, on the Models page.")


def _listed(subject: str, model: "LanguageModel") -> Finding:
    """Asks for the endpoint's list of models, which costs nothing."""
    endpoint, key = model.endpoint, decrypt_key(model.endpoint.encrypted_key)
    named, enter_key = f"{model.name} at {endpoint}", "Enter the key again on the Models page, or in OPENAI_API_KEY."
    if endpoint.encrypted_key and not key:
        return problem(subject, f"The stored key for {named} cannot be read with this secret key.", enter_key)
    try:
        headers = {"Authorization": f"Bearer {key or 'none'}"}
        response = httpx2.get(f"{endpoint.base_url}/models", headers=headers, timeout=PATIENCE_SECONDS)
    except httpx2.HTTPError as error:
        why = "its certificate is not trusted" if "CERTIFICATE" in str(error) else "nothing answers there"
        mend = "Check the address, that the server is running, and that no firewall is between."
        return problem(subject, f"{named} cannot be used: {why}.", mend)
    if response.status_code == 401:
        return problem(subject, f"The key for {named} was not accepted.", enter_key)
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        if model.name in {entry["id"].removesuffix(":latest") for entry in response.json()["data"]}:
            return fine(subject, f"{named} is on offer.")
    found = f"{endpoint} answers, but does not list {model.name}."
    return warning(subject, found, "Check the name and the address. `simulacra doctor --call-models` makes sure.")


def _called(subject: str, model: "LanguageModel") -> Finding:
    from simulacra_site.accounts.setup import first_administrator
    from simulacra_site.llm.checking import check_model

    verdict = check_model(model=model, by=first_administrator())
    return (fine if verdict.works else problem)(subject, f"{model.name} at {model.endpoint}: {verdict.sentence}")


def mail(*, to: str | None) -> Finding:
    if not mail_is_set_up():
        found = "No mail server is set, so links are copied by hand and nobody can reset their own password."
        return (problem if to else warning)("Mail", found, "Set SIMULACRA_SMTP_HOST, _USER and _PASSWORD.")
    server = f"{settings.EMAIL_HOST}:{settings.EMAIL_PORT}"
    try:
        with get_connection(timeout=PATIENCE_SECONDS):
            pass
        if to:
            send_mail(to=to, subject="Simulacra can send mail", body="`simulacra doctor` sent this to try the server.")
    except smtplib.SMTPAuthenticationError:
        return problem("Mail", f"{server} refused the sign-in.", "Correct SIMULACRA_SMTP_USER and _PASSWORD.")
    except (smtplib.SMTPNotSupportedError, ssl.SSLError) as error:
        mend = "Check SIMULACRA_SMTP_PORT. For a relay that has no TLS, set SIMULACRA_SMTP_TLS=off and no user."
        return problem("Mail", f"{server} cannot be used: {str(error).rstrip('.')}.", mend)
    except OSError as error:
        return problem("Mail", f"{server} cannot be reached: {error}.", "Check SIMULACRA_SMTP_HOST and _PORT.")
    except UserError as error:
        return problem("Mail", str(error))
    return fine("Mail", f"{server} took a message to {to}." if to else f"{server} lets Simulacra in.")
