"""What a shared server relies on: safe settings, a light start, a health route and logs that hold no link."""

import json
import logging
import threading
import time
from io import StringIO

import pytest
from django.db import OperationalError, connection
from django.urls import reverse

from characters.interviews.access import token_of
from simulacra_site.errors import UserError
from simulacra_site.local.locks import exclusively
from simulacra_site.logs import JsonFormatter, WithoutPaths
from simulacra_site.workspace import base_url
from tests.people import make_participant

CHECK_AND_LIST_IMPORTS = """
import sys
from simulacra_site.cli import simulacra

simulacra(["--help"], standalone_mode=False)
print(sorted({"django", "numpy", "psycopg", "pydantic"} & set(sys.modules)))

import simulacra_site.wsgi
from django.core.management import call_command

call_command("check", deploy=True, fail_level="WARNING")
print(sorted({"docx", "matplotlib", "openai", "pandas", "pingouin", "scipy"} & set(sys.modules)))
"""


def test_check_deploy_is_clean_and_nothing_slow_is_imported_unasked(new_workspace, launch, monkeypatch):
    monkeypatch.setenv("SIMULACRA_BASE_URL", "https://simulacra.example.edu")
    monkeypatch.setenv("SIMULACRA_DEBUG", "0")

    check = launch("-c", CHECK_AND_LIST_IMPORTS)

    assert check.wait() == 0, check.stderr
    assert check.stdout.splitlines()[-3:] == ["[]", "System check identified no issues (0 silenced).", "[]"]


@pytest.mark.parametrize("given", ["https://Lab.example/", " https://lab.example:443"])
def test_the_address_is_spelt_as_an_origin(monkeypatch, given):
    monkeypatch.setenv("SIMULACRA_BASE_URL", given)
    assert base_url() == "https://lab.example"


@pytest.mark.parametrize(
    "given", ["lab.example", "https://lab.example/simulacra", "https://lab.example:x", "ftp://lab"]
)
def test_an_address_that_cannot_work_is_refused(monkeypatch, given):
    monkeypatch.setenv("SIMULACRA_BASE_URL", given)
    with pytest.raises(UserError, match="SIMULACRA_BASE_URL"):
        base_url()


def test_health_follows_the_database(db, client):
    def away(*arguments):
        raise OperationalError

    assert client.get("/health").status_code == 200
    with connection.execute_wrapper(away):
        assert client.get("/health").status_code == 503


def test_a_failed_request_is_logged_as_json_by_its_route(project, client, caplog):
    def faulty(*arguments):
        raise RuntimeError("could not read 'what she said'")

    token = token_of(make_participant(project))
    handler = logging.StreamHandler(StringIO())
    handler.setFormatter(JsonFormatter())
    handler.addFilter(WithoutPaths())
    logging.root.addHandler(handler)
    client.raise_request_exception = False
    try:
        with caplog.at_level("INFO", "simulacra"), connection.execute_wrapper(faulty):
            response = client.get(reverse("privacy:page", args=[token]))
    finally:
        logging.root.removeHandler(handler)

    fault, request = map(json.loads, handler.stream.getvalue().splitlines())
    assert fault["message"] == "Internal Server Error: /me/<token>/"
    assert fault["traceback"].endswith("RuntimeError: could not read …")
    assert (request["route"], request["status"]) == ("/me/<token>/", 500)
    assert fault["request"] == request["request"] == response["X-Request-ID"]
    assert token not in handler.stream.getvalue()


def test_waiting_for_our_own_thread_is_not_announced(tmp_path, capsys):
    def take():
        with exclusively(tmp_path / "lock", waiting_for="preparing"):
            print("taken")

    other = threading.Thread(target=take)
    with exclusively(tmp_path / "lock"):
        other.start()
        time.sleep(0.05)
        print("released")
    other.join()

    assert capsys.readouterr() == ("released\ntaken\n", "")
