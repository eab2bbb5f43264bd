import re
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from simulacra_site.accounts.models import Project, User
from simulacra_site.api.models import Token
from tests.api.calling import Program
from tests.factories import make_user
from tests.privacy.banking import make_access, make_bank

PAGE = "/api/tokens/"


def make(client, project, **fields):
    return client.post(PAGE, {"name": "Notebook", "project": project.pk, "scope": "read", "days": 7, **fields})


def status_with(client, secret):
    return client.get("/api/v1/token", headers={"Authorization": f"Bearer {secret}"}).status_code


def test_a_token_is_shown_once_kept_only_as_a_hash_and_dies_when_revoked(client, project, researcher):
    client.force_login(researcher)

    made = make(client, project)

    [secret] = re.findall(r"simulacra_[0-9a-f]{64}", made.text)
    assert "no-store" in made["Cache-Control"]
    assert status_with(client, secret) == 200
    assert secret not in client.get(PAGE).text and f"Ends in {secret[-4:]}" in client.get(PAGE).text
    with connection.cursor() as cursor:
        for table in ("api_token", "accounts_event", "django_session"):
            cursor.execute(f"SELECT count(*) FROM {table} AS row WHERE row::text LIKE %s", [f"%{secret[-20:]}%"])
            assert cursor.fetchone() == (0,)
    assert "already" in make(client, project).text, "Reloading the page must not make another."

    client.post(f"{PAGE}{Token.objects.get().pk}/revoke/")

    assert status_with(client, secret) == 401
    assert [each.action for each in project.events.all()] == ["API token made", "API token revoked"]


@pytest.mark.parametrize("cause", ["expiry", "a closed account", "a reset password"])
def test_a_token_ends_with(cause, client, project, researcher):
    program, now = Program(researcher, project), timezone.now()
    assert status_with(client, program.secret) == 200

    if cause == "expiry":
        Token.objects.update(expires_at=now - timedelta(seconds=1))
    else:
        User.objects.update(**{"is_active": False} if cause == "a closed account" else {"reset_at": now})

    assert status_with(client, program.secret) == 401


def test_tokens_are_made_only_where_one_has_a_use_for_them_and_revoked_only_by_their_owner(
    client, project, researcher, fake_model
):
    theirs = Program(researcher, project).token
    for user in (make_user(project, "judge"), make_user(Project.objects.create(name="Other"), "researcher")):
        client.force_login(user)
        assert "simulacra_" not in make(client, project).text
        assert client.post(f"{PAGE}{theirs.pk}/revoke/").status_code == 404
    assert list(Token.objects.filter(revoked_at=None)) == [theirs]

    Project.objects.filter(pk=project.pk).update(name="Zqproject")
    client.force_login(make_access(make_bank(project), 1).user)
    page = make(client, project).text
    assert "simulacra_" in page and "Agent bank: Town bank" in page and "Zqproject" not in page


def test_a_cookie_opens_nothing_in_the_api(client, researcher):
    client.force_login(researcher)

    assert client.get("/api/v1/characters").status_code == 401
