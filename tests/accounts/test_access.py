from datetime import timedelta

import pytest
from django.http import HttpResponse
from django.urls import URLResolver, get_resolver, path, reverse
from django.utils import timezone

from simulacra_site.accounts.links import issue_link, token_of
from simulacra_site.accounts.models import Link, User
from simulacra_site.accounts.roles import roles_of
from simulacra_site.accounts.setup import ensure_first_project

urlpatterns = [path("forgotten/", lambda request: HttpResponse("secret"))]
NEWCOMER = {"name": "New", "email": "New@Example.org", "password": "a long enough phrase"}


def routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, prefix + str(each.pattern))
        else:
            yield prefix + str(each.pattern), each.callback


def test_every_route_has_a_rule_and_every_project_route_names_roles():
    for route, view in routes():
        assert hasattr(view, "access_rule"), route
        assert bool(view.access_rule.roles) == route.startswith("p/"), route


@pytest.mark.urls(__name__)
def test_a_view_without_a_rule_is_denied_even_to_an_administrator(client, db):
    client.force_login(User.objects.create_user(name="Admin", is_administrator=True))

    assert client.get("/forgotten/").status_code == 403


def test_first_start_makes_one_project_and_one_administrator(db):
    assert ensure_first_project() == ensure_first_project() and User.objects.get().is_administrator


@pytest.fixture
def invitation(project):
    link = issue_link(Link.Purpose.INVITATION, project=project, roles=["reviewer"], label="New")
    return reverse("accounts:invitation", args=[token_of(link)])


def test_an_invitation_survives_a_visit_and_is_good_once(client, project, invitation):
    assert client.get(invitation).status_code == 200
    client.post(invitation, NEWCOMER)
    client.logout()

    assert client.post(invitation, {**NEWCOMER, "email": "other@example.org"}).status_code == 400
    assert roles_of(User.objects.get(), project) == {"reviewer"}
    assert client.post("/sign-in/", {"username": "NEW@example.org", "password": NEWCOMER["password"]}).url == "/"


def test_a_weak_password_or_a_taken_address_leaves_the_invitation_good(client, invitation):
    User.objects.create_user("taken@example.org", name="Taken")

    assert "too short" in client.post(invitation, {**NEWCOMER, "password": "short"}).text
    assert "already exists" in client.post(invitation, {**NEWCOMER, "email": "TAKEN@example.org"}).text
    assert client.post(invitation, NEWCOMER).status_code == 302


def test_someone_with_an_account_joins_with_it(client, project, researcher, invitation):
    client.force_login(researcher)

    client.post(invitation, {"join": ""})

    assert roles_of(researcher, project) == {"researcher", "reviewer"}


def test_an_expired_withdrawn_forged_or_repurposed_link_is_dead(client, project, researcher, invitation):
    assert client.get(invitation[:-3] + "xx/").status_code == 400
    assert client.get(invitation.replace("invitation", "sign-in")).status_code == 400

    client.force_login(researcher)
    client.post(reverse("people:withdraw", args=[project.pk, Link.objects.get().pk]))
    assert client.get(invitation).status_code == 400

    Link.objects.update(revoked_at=None, expires_at=timezone.now() - timedelta(seconds=1))
    assert client.get(invitation).status_code == 400


def test_taking_a_role_away_closes_its_pages_at_once(client, project, researcher, reviewer):
    client.force_login(researcher)
    client.post(reverse("people:roles", args=[project.pk, reviewer.pk]), {"roles": ["judge"]})
    client.force_login(reviewer)

    assert client.get(reverse("workshop:index", args=[project.pk])).status_code == 404
