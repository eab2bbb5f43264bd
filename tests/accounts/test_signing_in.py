"""Passwords, their limit and their reset, and the link that the command prints."""

import re
import time
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone
from redis.exceptions import ConnectionError as RedisIsDown

from simulacra_site.accounts import attempts
from simulacra_site.accounts.models import Event, Link, User
from simulacra_site.accounts.setup import administrator_sign_in_path, ensure_first_project
from tests.accounts.conftest import PASSWORD

NEW = {"new_password1": "quite another phrase", "new_password2": "quite another phrase"}


def sign_in(password, email="ada@example.org", **request):
    return Client().post("/sign-in/", {"username": email, "password": password}, **request)


def is_signed_in(client):
    return client.get("/account/").status_code == 200


@pytest.fixture
def ask_for_reset(settings, mailoutbox):
    settings.EMAIL_HOST = "mail.test"

    def ask(email="ada@example.org"):
        before = len(mailoutbox)
        page = Client().post("/reset/", {"email": email}, follow=True, headers={"Host": "localhost"}).text
        found = [re.search(rf"{settings.BASE_URL}(/reset/\S+)", each.body) for each in mailoutbox[before:]]
        return page, found[0][1] if any(found) else None

    return ask


@pytest.mark.parametrize("email", ["ada@example.org", "nobody@example.org"])
def test_ten_wrong_passwords_close_an_address_for_a_quarter_of_an_hour(ada, email, monkeypatch):
    for spelling in [email, email.upper()] * 5:
        assert "do not go together" in sign_in("wrong", spelling).text

    assert "Try again in 15 minutes" in sign_in(PASSWORD, email).text
    assert "do not go together" in sign_in("wrong", "other@example.org").text
    later = time.time() + 15 * 60 + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert "too many" not in sign_in(PASSWORD, email).text


def test_the_right_password_clears_the_count(ada):
    for _ in range(2):
        for _ in range(9):
            sign_in("wrong")
        assert sign_in(PASSWORD).status_code == 302


def test_one_network_cannot_try_many_accounts_whatever_it_claims_to_be(ada, settings, monkeypatch):
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    monkeypatch.setattr(attempts, "SIGN_INS", attempts.Allowance("attempts", most=3, minutes=15))

    def through_proxy(number, real):
        return sign_in("wrong", f"{number}@example.org", headers={"X-Forwarded-For": f"192.0.2.{number}, {real}"}).text

    assert ["too many" in through_proxy(n, f"2001:db8::{n}") for n in range(4)] == [False, False, False, True]
    assert "too many" not in through_proxy(9, "2001:db8:1::1")


def test_without_redis_people_still_sign_in_and_the_limit_still_holds(ada, monkeypatch):
    def down():
        raise RedisIsDown

    monkeypatch.setattr(attempts, "_shared", down)

    assert sign_in(PASSWORD).status_code == 302
    assert ["too many" in sign_in("wrong", "else@example.org").text for _ in range(11)] == [False] * 10 + [True]


def test_the_printed_link_survives_a_visit_and_signs_one_browser_in(client, settings):
    project, link, scanner = ensure_first_project(), administrator_sign_in_path(), Client()
    assert "data-send-at-once" in scanner.get(link).text
    settings.BASE_URL = "https://lab.test"
    assert "data-send-at-once" not in scanner.get(link).text and not is_signed_in(scanner)

    assert client.post(link, follow=True).redirect_chain[-1][0] == project.get_absolute_url()

    assert scanner.post(link).status_code == 400 and not is_signed_in(scanner)
    assert client.get(link).url == "/"


def test_a_reset_link_survives_a_visit_is_good_once_and_ends_every_other_way_in(client, ada, ask_for_reset):
    User.objects.update(university_id="https://university.test 1")
    elsewhere = Client()
    elsewhere.force_login(ada)
    (_, older), (_, link) = ask_for_reset(), ask_for_reset("ADA@example.org")
    for _ in range(10):
        sign_in("wrong")

    assert Client().get(link).status_code == 200
    assert "too short" in client.post(link, dict.fromkeys(NEW, "short")).text
    client.post(link, NEW)

    assert is_signed_in(client) and not is_signed_in(elsewhere)
    assert Client().post(link, NEW).status_code == Client().get(older).status_code == 400
    assert (sign_in(PASSWORD).status_code, sign_in(NEW["new_password1"]).status_code) == (200, 302)
    assert User.objects.get().university_id is None and Event.objects.last().action == "password reset"


def test_asking_for_a_reset_tells_nothing_and_cannot_flood_a_mailbox(ada, ask_for_reset, mailoutbox):
    for email in ("ada@example.org", "nobody@example.org"):
        pages = [ask_for_reset(email)[0] for _ in range(4)]
        assert ["a message is on its way" in page for page in pages] == [True, True, True, False]
    assert [each.to for each in mailoutbox] == [["ada@example.org"]] * 3


def test_a_reset_link_dies_with_time_with_its_account_and_with_a_change_of_address(client, ada, ask_for_reset):
    _, link = ask_for_reset()
    assert Link.objects.get().expires_at < timezone.now() + timedelta(minutes=61)
    User.objects.update(is_active=False)
    assert client.get(link).status_code == 400 and ask_for_reset()[1] is None

    User.objects.update(is_active=True)
    client.force_login(ada)
    change = {"details": "", "name": "Ada", "email": "new@example.org"}
    assert "Give your present password" in client.post("/account/", change).text
    assert client.get(link).status_code == 200
    client.post("/account/", {**change, "current": PASSWORD})
    assert client.get(link).status_code == 400 and User.objects.get().email == "new@example.org"


def test_without_mail_an_administrator_hands_the_link_over(client, ada, settings):
    assert "Ask an administrator" in client.get("/reset/").text
    client.force_login(User.objects.create_user(name="Admin", is_administrator=True))

    page = client.post(f"/administration/accounts/{ada.pk}/", {"change": "reset"}).text
    Client().post(re.search(rf'{settings.BASE_URL}(/reset/[^"]+)', page)[1], NEW)

    assert sign_in(NEW["new_password1"]).status_code == 302
