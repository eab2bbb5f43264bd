"""Which hosts the import page may fetch from. Every server here is the test's own, on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from simulacra_site.accounts.models import User
from simulacra_site.errors import UserError
from simulacra_site.transfer.importing import start_import
from simulacra_site.transfer.repositories import Repository
from tests.factories import finish_jobs

RESEARCHER, ADMINISTRATOR = User(name="Researcher"), User(name="Admin", is_administrator=True)


@pytest.fixture
def serve():
    """Starts a server that notes each path asked for, and redirects to `elsewhere` or finds nothing."""
    servers = []

    def start(elsewhere=""):
        asked = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                asked.append(self.path.partition("/info/")[0])
                self.send_response(301 if elsewhere else 404)
                self.send_header("Location", elsewhere + self.path)
                self.end_headers()

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=[0.01], daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}", asked

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize(
    "address",
    [
        "https://other.test/lab/set",
        "http://git.test/lab/set",
        "https://git.test:8443/lab/set",
        "https://git.test.other.test/set",
        "https://git.test\\.other.test/set",
        "https://other.test/git.test/",
        "https://other.test#https://git.test/",
    ],
)
def test_a_researcher_is_held_to_the_listed_hosts_and_an_administrator_is_not(settings, address):
    settings.GIT_HOSTS = ["git.test"]

    with pytest.raises(UserError, match=r"fetches only from https://git\.test/"):
        Repository.at(address, asked_by=RESEARCHER)
    assert Repository.at(address, asked_by=ADMINISTRATOR).from_page
    assert Repository.at("HTTPS://Git.Test/lab/set", asked_by=RESEARCHER).url == "https://Git.Test/lab/set"


def test_neither_the_page_nor_the_worker_contacts_a_host_that_is_not_listed(client, project, researcher, serve):
    unlisted, asked = serve()
    client.force_login(researcher)

    assert "fetches only from" in client.post(f"/p/{project.pk}/import/", {"url": f"{unlisted}/set"}).text
    waiting = start_import(project=project, user=researcher, url=f"{unlisted}/set")
    finish_jobs()

    waiting.refresh_from_db()
    assert "fetches only from" in waiting.refusal and asked == []


def test_a_listed_host_cannot_send_the_server_on_to_another(settings, serve):
    unlisted, asked_there = serve()
    listed, asked_here = serve(elsewhere=unlisted)
    settings.GIT_HOSTS = [listed]

    with pytest.raises(UserError, match="has moved"), Repository.at(f"{listed}/set", asked_by=RESEARCHER).opened():
        pass

    assert (asked_here, asked_there) == (["/set", "/set.git"], [])
