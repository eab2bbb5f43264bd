"""OpenID Connect, against a provider on loopback that is not ours: oidc-provider-mock."""

from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from authlib.integrations.django_client import DjangoOAuth2App
from django.test import Client
from joserfc.jwk import KeySet, RSAKey
from oidc_provider_mock import run_server_in_thread

from simulacra_site.accounts.links import issue_link, live_links, token_of
from simulacra_site.accounts.models import Link, User
from simulacra_site.accounts.roles import roles_of


@pytest.fixture(scope="module")
def issuer():
    with pytest.MonkeyPatch.context() as patch:
        # The provider's own side of Authlib would refuse plain HTTP.
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        with run_server_in_thread(require_nonce=True) as server:
            yield f"http://localhost:{server.server_port}"


@pytest.fixture
def university(settings, issuer):
    """Signs in there as `subject`, and gives the address that the provider sends the browser back to."""
    settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = issuer, "simulacra", "s3cr3t"

    def visit(client, subject="u1", claims=None, answer=None, **errand):
        requests.put(f"{issuer}/users/{subject}", json=claims or {"email": f"{subject}@uni.test", "name": "Una"})
        there = client.post("/university/", errand)["Refresh"].removeprefix("0; url=")
        assert parse_qs(urlsplit(there).query)["code_challenge_method"] == ["S256"]
        back = requests.post(there, answer or {"sub": subject}, allow_redirects=False).headers["Location"]
        return back.removeprefix(settings.BASE_URL)

    return visit


@pytest.fixture
def invitation(project):
    return token_of(issue_link(Link.Purpose.INVITATION, project=project, roles=["reviewer"], label="Invited"))


def who(client):
    return User.objects.filter(pk=client.session.get("_auth_user_id")).first()


def test_an_invited_person_joins_and_is_known_again_after_their_address_changes(
    client, project, university, invitation
):
    assert client.get(university(client, invitation=invitation)).url == project.get_absolute_url()
    user = who(client)
    assert (user.name, user.email, roles_of(user, project)) == ("Una", "u1@uni.test", {"reviewer"})
    assert not live_links().exists()

    for wanted, reached in (("/projects/", "/projects/"), ("//other.test/", "/")):
        again = Client()
        assert again.get(university(again, claims={"email": "married@uni.test"}, next=wanted)).url == reached
        assert who(again) == user

    User.objects.update(is_active=False)
    assert "has been closed" in client.get(university(client), follow=True).text


def test_the_university_alone_opens_no_account_not_even_one_with_the_same_address(client, ada, university, invitation):
    same = {"email": "ADA@example.org", "email_verified": True}

    assert "no account here is connected" in client.get(university(client, claims=same), follow=True).text
    page = client.get(university(client, claims=same, invitation=invitation), follow=True).text

    assert "already an account" in page and who(client) is None
    assert User.objects.count() == live_links().count() == 1


def test_an_address_that_the_university_has_not_verified_is_not_kept(client, university, invitation):
    client.get(university(client, claims={"email": "dean@uni.test", "email_verified": False}, invitation=invitation))

    assert (who(client).email, who(client).name) == (None, "Invited")


def test_someone_with_a_password_connects_and_disconnects(client, ada, reviewer, university):
    client.force_login(ada)
    client.get(university(client, connect="yes"))
    fresh, colleague = Client(), Client()
    fresh.get(university(fresh))
    assert who(fresh) == ada

    colleague.force_login(reviewer)
    assert "connected to someone else" in colleague.get(university(colleague, connect="yes"), follow=True).text
    client.post("/account/", {"disconnect": ""})
    assert not User.objects.exclude(university_id=None).exists()


def test_an_account_made_through_the_university_cannot_give_itself_a_password(
    client, university, invitation, settings, mailoutbox
):
    settings.EMAIL_HOST = "mail.test"
    client.get(university(client, invitation=invitation))

    client.post("/account/", {"password": "", "new_password1": "a long phrase", "new_password2": "a long phrase"})
    client.post("/account/", {"disconnect": ""})
    client.post("/reset/", {"email": "u1@uni.test"})

    assert who(client).comes_only_by_university and "/reset/" not in mailoutbox[0].body


@pytest.mark.parametrize("fault", ["state", "nonce", "signature", "issuer", "refused", "another browser"])
def test_an_answer_that_does_not_check_out_lets_nobody_in(client, university, invitation, fault, monkeypatch, settings):
    back = university(client, invitation=invitation, answer={"action": "deny"} if fault == "refused" else None)
    said = {"issuer": "another issuer", "refused": "cancelled or refused", "another browser": "another browser"}
    if fault == "state":
        back = back.replace("state=", "state=x")
    elif fault == "nonce":
        session = client.session
        [state] = [value for key, value in session.items() if key.startswith("_state_")]
        state["data"]["nonce"] = "another"
        session.save()
    elif fault == "signature":
        [real] = requests.get(f"{settings.OIDC_ISSUER}/jwks").json()["keys"]
        forged = KeySet([RSAKey.generate_key(2048, {"kid": real["kid"]})]).as_dict(private=False)
        monkeypatch.setattr(DjangoOAuth2App, "fetch_jwk_set", lambda *_, **__: forged)
    elif fault == "issuer":
        real = DjangoOAuth2App.load_server_metadata
        monkeypatch.setattr(
            DjangoOAuth2App, "load_server_metadata", lambda app: real(app) | {"issuer": "https://x.test"}
        )
    elif fault == "another browser":
        client = Client()

    assert said.get(fault, "did not work") in client.get(back, follow=True).text
    assert not User.objects.exists() and live_links().exists()


def test_a_provider_that_is_away_gives_a_plain_message(client, settings, issuer):
    settings.OIDC_ISSUER = f"{issuer}/gone"

    assert "did not work" in client.post("/university/").text


def test_without_a_provider_there_is_no_such_way_in(client):
    assert "through" not in client.get("/sign-in/").text
    assert client.post("/university/").status_code == client.get("/university/back/").status_code == 404
