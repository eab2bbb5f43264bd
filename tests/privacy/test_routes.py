"""Every route, as every role and tier, as a stranger and as a member of another project."""

import re
import uuid
from datetime import timedelta

from django.http import HttpResponse
from django.test import Client
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin
from django.utils.text import slugify

from characters.interviews.access import token_of
from experiments.library.shelf import save_version
from simulacra_site.accounts.models import Project, User
from simulacra_site.privacy.bank import asking, grants
from simulacra_site.privacy.bank.models import Access
from simulacra_site.privacy.withdrawal import withdraw
from tests.factories import finish_jobs, make_user
from tests.privacy.banking import TEA, join, make_access, make_bank, regrant
from tests.privacy.lives import live
from tests.privacy.routes import AUDIENCES, EVERYONE, LINK_HOLDER, routes
from tests.privacy.steps import MARKER

LET_IN = 299
ABOUT_PEOPLE = (
    *("interviews:", "transcripts:", "agents:", "populations:", "waves:", "matches:", "consent:", "banking:"),
    *("chat:conversation", "chat:export", "chat:turn", "chat:mind", "chat:branch", "chat:retry", "chat:stop"),
    *(
        "runs:detail",
        "runs:file",
        "runs:trial",
        "runs:validation-answers",
        "runs:cancel",
        "runs:budget",
        "runs:rescore",
    ),
    *("ledger:", "jobs:", "transfer:folder"),
)
SPECIAL = {
    "chat:export": {"kind": "txt"},
    "matches:file": {"name": "moves.csv"},
    "populations:poll-file": {"name": "poll-1.csv"},
}


def address(route, **known):
    def value(found):
        given = str(known.get(found[2], uuid.uuid4() if found[1] == "uuid:" else 1))
        return slugify(given) if found[1] == "slug:" else given

    return re.sub(r"<(\w+:)?(\w+)>", value, route)


def ids_in(route):
    return re.findall(r"<\w+:(\w+_id)>", route)


def is_refused(response):
    return response.status_code in (400, 403, 404, 405) or response.get("Location", "").startswith("/sign-in/?next=")


class Doorstep(MiddlewareMixin):
    """Answers in place of a view that the site's rules let through, so that a made-up id cannot pass for a refusal."""

    def process_view(self, request, view, args, kwargs):
        name = request.resolver_match.view_name
        checks_for_itself = AUDIENCES[name] == LINK_HOLDER or name.startswith("bank:")
        return None if checks_for_itself else HttpResponse(status=LET_IN)


def client_of(user):
    client = Client()
    if user:
        client.force_login(user)
    return client


def test_every_route_has_an_audience():
    """If this fails, say in tests/privacy/routes.py who may reach the route."""
    assert {name for name, _ in routes()} == set(AUDIENCES)


def test_each_route_lets_in_its_audience_and_nobody_else(project, person, settings):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, f"{__name__}.Doorstep"]
    save_version(project=project, name="Drinks", content=asking.read_questions(TEA, tier=1), by=None)
    bank = make_bank(project, instruments=["Drinks@1"])
    join(project, 10, tier=1)
    accesses = {name: make_access(bank, 3) for name in ("tier 1", "tier 2", "tier 3", "expired", "revoked")}
    own = {name: asking.ask_fixed(access=each, instrument="Drinks@1") for name, each in accesses.items()}
    finish_jobs()
    regrant(accesses["tier 1"], 1), regrant(accesses["tier 2"], 2)
    Access.objects.filter(pk=accesses["expired"].pk).update(expires_at=timezone.now() - timedelta(seconds=1))
    grants.refuse(access=accesses["revoked"], by=accesses["revoked"].user)
    accesses["applicant"] = make_access(bank)
    users = {
        "stranger": None,
        "administrator": User.objects.create_user(name="Admin", is_administrator=True),
        "member of another project": make_user(Project.objects.create(name="Other"), "researcher", "reviewer", "judge"),
        **{role: make_user(project, role) for role in ("researcher", "reviewer", "judge")},
        **{name: access.user for name, access in accesses.items()},
    }
    assert set(users) == EVERYONE

    wrong = []
    for who, user in users.items():
        client, request = client_of(user), own.get(who, own["tier 1"])
        known = {
            "project": project.pk,
            "bank_id": bank.pk,
            "access_id": accesses.get(who, request.access).pk,
            "request_id": request.pk,
            "name": "question-1.csv",
            "token": f"{person.pk.hex}.{'x' * 43}",
        }
        for name, route in routes():
            answers = [client.get(address(route, **known))]
            if answers[0].status_code == 405 or name.startswith(("bank:", "privacy:")):
                answers.append(client.post(address(route, **known), {"understood": "on"}))
            if any(is_refused(each) == (who in AUDIENCES[name]) for each in answers):
                wrong.append((who, name, [each.status_code for each in answers]))
    assert wrong == []


def test_the_pages_about_a_person_open_only_in_their_project_and_outlast_a_withdrawal(
    project, other, researcher, parrot, monkeypatch
):
    life = live(MARKER, researcher=researcher, other=other, model=parrot, monkeypatch=monkeypatch)
    elsewhere, outsider = Project.objects.create(name="Other"), make_access(project.bank, 3)
    known = {**life.ids, "project": project.pk, "kind": "run", "name": "outcomes.csv", "action": "pause"}
    own = {name: route for name, route in routes() if route.startswith("/p/") and name.startswith(ABOUT_PEOPLE)}
    unknown = {(name, key) for name, route in own.items() for key in ids_in(route) if key not in life.ids}
    assert unknown == set(), "Give these an id in tests/privacy/lives.py."
    with_ids = {name: route for name, route in own.items() if ids_in(route)}

    def pages(client, walked, **changed):
        return {
            name: client.get(address(route, **known | SPECIAL.get(name, {}) | changed))
            for name, route in walked.items()
        }

    administrator = client_of(User.objects.create_user(name="Admin", is_administrator=True))
    assert {name for name, page in pages(administrator, own).items() if page.status_code == 404} == set()

    neighbour = client_of(make_user(elsewhere, "researcher", "reviewer"))
    for client in (neighbour, administrator):
        for name, route in with_ids.items():
            at_home = address(route, **known | SPECIAL.get(name, {}) | {"project": elsewhere.pk})
            assert {client.get(at_home).status_code, client.post(at_home).status_code} <= {404, 405}, name
    theirs = {name: route for name, route in routes() if name.startswith("bank:") and "access_id" in route}
    for name, page in pages(client_of(outsider.user), theirs).items():
        assert page.status_code == 404, name
    for name, page in pages(client_of(outsider.user), theirs, access_id=outsider.pk).items():
        assert (page.status_code == 404) == ("request_id" in theirs[name]), name
    by_link = {name: route for name, route in routes() if name.startswith(("privacy:", "interview:", "answering:"))}
    for name, page in pages(Client(), by_link, token=token_of(other), use_id=life.ids["run_id"]).items():
        assert MARKER.encode() not in page.getvalue(), name
        assert page.status_code == 200 or not name.startswith("privacy:"), name

    withdraw(participant=life.person)

    for name, page in (pages(administrator, own) | pages(Client(), by_link, token=token_of(life.person))).items():
        assert MARKER.encode() not in page.getvalue(), name
