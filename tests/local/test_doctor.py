"""Each check of `simulacra doctor`, against servers that are well and servers that are not."""

import shutil
import socketserver
import threading
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from django.db import connection

from simulacra_site.cli import simulacra
from simulacra_site.llm.defaults import default_chat_model
from simulacra_site.local.doctor import files, outside, stores
from simulacra_site.workspace import Workspace


@contextmanager
def serving(handler):
    with socketserver.TCPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


def answering(status, body=b"", headers=lambda request: {}):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            for name, value in headers(self).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    return serving(Handler)


class MailServer(socketserver.StreamRequestHandler):
    """Has no TLS, and knows nobody's password."""

    def handle(self):
        self.wfile.write(b"220 here\r\n")
        for line in self.rfile:
            replies = {b"EHLO": b"250-here\r\n250 AUTH PLAIN\r\n", b"AUTH": b"535 no\r\n", b"QUIT": b"221 bye\r\n"}
            self.wfile.write(replies[line[:4].upper()])


def test_a_workspace_that_does_not_exist_yet_is_not_created(new_workspace):
    result = CliRunner().invoke(simulacra, ["doctor"])

    assert "`simulacra up` creates it" in result.output
    assert not new_workspace.home.exists()


def test_the_database_is_examined(db):
    assert [check().state for check in (stores.database, stores.pgvector, stores.schema)] == ["ok"] * 3

    with connection.cursor() as cursor:
        cursor.execute("DROP EXTENSION vector CASCADE; DELETE FROM django_migrations WHERE app = 'sessions'")
        cursor.execute("CREATE ROLE visitor; GRANT SELECT ON django_migrations TO visitor; SET LOCAL ROLE visitor")
    assert "may not create tables" in stores.database().found
    assert "CREATE EXTENSION vector" in stores.pgvector().mend
    assert "1 migration behind" in stores.schema().found


def test_a_queue_without_a_worker_is_named():
    assert stores.workers(Counter(work=2, chat=1)).is_fine
    assert stores.workers(Counter(work=2)).mend == "Start `simulacra worker chat`."


@pytest.mark.parametrize(("free", "state"), [(10**8, "problem"), (10**9, "warning"), (10**10, "ok")])
def test_the_disk_is_judged_by_what_is_free(tmp_path, monkeypatch, free, state):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=free))
    assert [each.state for each in files.disks(Workspace(tmp_path / "home", tmp_path / "cache"))] == [state]


@pytest.mark.parametrize(
    ("status", "body", "state", "said"),
    [
        (200, b'{"data": [{"id": "big:latest"}]}', "ok", "on offer"),
        (200, b'{"data": [{"id": "small"}]}', "warning", "does not list big"),
        (404, b"<html>", "warning", "does not list big"),
        (401, b"", "problem", "was not accepted"),
    ],
)
def test_an_endpoint_is_asked_only_for_its_list(db, monkeypatch, status, body, state, said):
    monkeypatch.setenv("SIMULACRA_MODEL", "big")
    monkeypatch.setenv("OPENAI_API_KEY", "planted-key")
    with answering(status, body) as port:
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")
        chat, embedding = outside.models(call=False, can_embed=False)

    assert (chat.state, said in chat.found, "planted-key" in str(chat)) == (state, True, False)
    assert "runs only under `simulacra up`" in embedding.found


def test_a_key_that_another_secret_encrypted_is_found(db, fake_model, monkeypatch, settings):
    monkeypatch.setenv("OPENAI_API_KEY", "planted-key")
    default_chat_model()
    monkeypatch.delenv("OPENAI_API_KEY")
    settings.SECRET_KEY = "another"

    assert "cannot be read" in next(outside.models(call=False, can_embed=True)).found


def test_a_proxy_that_hides_tls_is_found(settings, monkeypatch):
    monkeypatch.setenv("SIMULACRA_BASE_URL", "set")
    with answering(301, headers=lambda request: {"Location": settings.BASE_URL + request.path}) as port:
        settings.BASE_URL = f"http://127.0.0.1:{port}"
        assert "X-Forwarded-Proto" in outside.address().mend


def test_the_mail_server_is_tried(settings, dead_address):
    assert outside.mail(to=None).state == "warning"
    settings.EMAIL_BACKEND, settings.EMAIL_HOST = "django.core.mail.backends.smtp.EmailBackend", "127.0.0.1"
    with serving(MailServer) as settings.EMAIL_PORT:
        assert "SIMULACRA_SMTP_TLS=off" in outside.mail(to=None).mend
        settings.EMAIL_USE_TLS = False
        assert outside.mail(to=None).is_fine
        settings.EMAIL_HOST_USER = settings.EMAIL_HOST_PASSWORD = "lab"
        assert "refused the sign-in" in outside.mail(to=None).found
    settings.EMAIL_PORT = int(dead_address.rpartition(":")[2])
    assert "cannot be reached" in outside.mail(to=None).found
