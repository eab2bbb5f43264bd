"""What each kind of broken connection is reported as, and whether it may have been billed."""

import asyncio
import gzip
import json
import ssl
import subprocess
import time

import httpx2
import pytest

from simulacra_site.llm import transport
from simulacra_site.llm.models import Endpoint
from simulacra_site.llm.transport import Transport, Trouble
from tests.fake_model import FakeModel, Raw, completion


def post(url):
    async def ask():
        sending = Transport(Endpoint(base_url=url))
        try:
            return await sending.post("chat", {"model": "any", "messages": [{"role": "user", "content": "Hello?"}]})
        finally:
            await sending.close()

    return asyncio.run(ask())


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(transport, "getproxies", dict)
    model = FakeModel()
    yield model
    model.close()


def test_a_compressed_reply_is_read(server):
    body = completion("Yes.").body
    server.script = [Raw(200, gzip.compress(json.dumps(body).encode()), {"Content-Encoding": "gzip"})]

    assert post(server.url).body == body


@pytest.mark.parametrize("reply", [Raw(0), Raw(200, {"choices": []}, {"Content-Length": 999, "Connection": "close"})])
def test_a_dropped_connection_may_have_been_billed(server, reply):
    server.script = [reply]

    exchange = post(server.url)

    assert exchange.trouble in (Trouble.BUSY, Trouble.FAULT) and exchange.may_be_billed


def test_a_refused_connection_was_not_billed(server):
    server.close()

    exchange = post(server.url)

    assert (exchange.trouble, exchange.may_be_billed) == (Trouble.BUSY, False)
    assert "could not be reached" in exchange.error


def test_silence_is_given_up_on(server, monkeypatch):
    monkeypatch.setattr(transport, "TIMEOUT", httpx2.Timeout(0.2))
    server.reply = lambda request: time.sleep(1)

    exchange = post(server.url)

    assert (exchange.error, exchange.may_be_billed) == ("it did not answer in time", True)


def test_a_certificate_is_checked(server, tmp_path, monkeypatch):
    pem = tmp_path / "own.pem"
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=own -addext"
    command = [*making.split(), "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    server._server.socket = tls.wrap_socket(server._server.socket, server_side=True)
    url = server.url.replace("http:", "https:")

    assert "certificate is not trusted" in post(url).error and server.requests == []

    monkeypatch.setattr(transport, "_tls_context", lambda: ssl.create_default_context(cafile=pem))
    assert post(url).trouble is None


def test_the_environments_proxy_is_used(server, monkeypatch):
    monkeypatch.undo()
    direct = FakeModel()
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))

    post(direct.url)

    direct.close()
    assert (len(server.requests), direct.requests) == (1, [])
