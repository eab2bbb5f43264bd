"""Signing in through OpenID Connect."""

import pytest
from django.test import Client

from simulacra_site.accounts.links import issue_link, live_links, token_of
from simulacra_site.accounts.models import Link, User
from simulacra_site.accounts.roles import roles_of
from tests.accounts.provider import CLIENT, SECRET, Provider, new_key


@pytest.fixture
def university(settings):
    """Signs in there, and gives the address that the provider sends the browser back to."""
    provider = Provider()
    settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = provider.url, CLIENT, SECRET

    def visit(client, claims=None, key=None, back=None, **errand):
        there = client.post("/university/", errand)["Refresh"].removeprefix("0; url=")
        claims = {"sub": "u1", **(claims or {"email": "u1@uni.test", "name": "Una"})}
        return provider.sign_in(there, claims, key=key, back=back).removeprefix(settings.BASE_URL)

    yield visit
    provider.shutdown()
    provider.server_close()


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


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"back": {"state": "another"}}, "did not work"),
        ({"back": {"code": "another"}}, "did not work"),
        ({"back": {"error": "access_denied"}}, "cancelled or refused"),
        ({"claims": {"nonce": "another"}}, "did not work"),
        ({"claims": {"iss": "https://other.test"}}, "did not work"),
        ({"claims": {"aud": "another client"}}, "did not work"),
        ({"claims": {"exp": 1}}, "did not work"),
        ({"key": new_key()}, "did not work"),
    ],
)
def test_an_answer_that_does_not_check_out_lets_nobody_in(client, university, invitation, fault, said):
    assert said in client.get(university(client, invitation=invitation, **fault), follow=True).text
    assert not User.objects.exists() and live_links().exists()


def test_an_answer_works_only_in_the_browser_that_asked(client, university, invitation):
    assert "another browser" in Client().get(university(client, invitation=invitation), follow=True).text


def test_a_wrong_secret_or_issuer_gives_a_plain_message_and_is_not_logged(client, university, settings, caplog):
    settings.OIDC_CLIENT_SECRET = "mistyped"
    assert "did not work" in client.get(university(client), follow=True).text
    assert "invalid_grant" in caplog.text and "mistyped" not in caplog.text

    settings.OIDC_ISSUER += "/realm"
    assert "did not work" in client.post("/university/").text and "MismatchingIssuerError" in caplog.text


def test_without_a_provider_there_is_no_such_way_in(client):
    assert "through" not in client.get("/sign-in/").text
    assert client.post("/university/").status_code == client.get("/university/back/").status_code == 404
