"""Runs the compose file's commands and variables without Docker, behind nginx with TLS: `scripts/rehearse-server`.

It needs docker-compose (no engine), nginx, openssl, curl and Chromium.
"""

import argparse
import json
import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.backup.editing import rows_of
from tests.fake_model import FakeModel
from tests.installs.check import model_variables, own_environment
from tests.installs.stack import Stack, build_image, compose_config
from tests.local.commands import eventually

SITE = ("web", "worker", "chat")
BROWSERS = ("chromium-headless-shell", "chromium")
EMAIL, PASSWORD = "head@example.org", secrets.token_urlsafe()
LOAD_SAMPLE = "from simulacra_site.dashboard.demo import start_demo; start_demo()"


def simulacra(stack, *arguments, **options):
    done = stack.run("migrate", "simulacra", *arguments, **options)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return done.stdout


def configure(stack, address):
    folder = stack.folder
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    given = {
        "SIMULACRA_BASE_URL": address,
        "TLS_CERTIFICATE": certificate,
        "TLS_KEY": key,
        **model_variables(FakeModel()),
    }
    passwords = {name: secrets.token_hex(24) for name in ("POSTGRES_PASSWORD", "REDIS_PASSWORD")}
    for name in passwords:
        refusal = compose_config(folder, {**given, **passwords, name: ""}).stderr
        assert name in refusal, refusal
    config = compose_config(folder, given | passwords)
    assert config.returncode == 0, config.stderr
    stack.configure(config.stdout)
    print("The compose file is valid, and is refused without its passwords.")


def sign_in(page, address):
    page.goto(address)
    page.fill("[name=username]", EMAIL)
    page.fill("[name=password]", PASSWORD)
    page.get_by_role("button", name="Sign in", exact=True).click()
    page.wait_for_url("**/p/*/")


def use(stack, page, address):
    link = simulacra(stack, "link").decode().strip()
    page.goto(link)
    page.wait_for_url("**/p/*/")
    page.goto(f"{address}/account/")
    page.fill("[name=email]", EMAIL)
    page.get_by_role("button", name="Save").click()
    for field in ("new_password1", "new_password2"):
        page.fill(f"[name={field}]", PASSWORD)
    page.get_by_role("button", name="Set the password").click()
    page.wait_for_load_state()
    assert all(cookie["secure"] for cookie in page.context.cookies() if cookie["name"] != "messages")
    page.context.clear_cookies()
    sign_in(page, address)
    assert "max-age" in page.reload().headers["strict-transport-security"]
    print("Signed in over TLS, by a link and then by a password.")

    stack.run("web", "django-admin", "shell", "--settings=simulacra_site.settings", "-c", LOAD_SAMPLE, check=True)
    page.reload()
    page.get_by_role("button", name="Run the sample experiment").click()
    page.locator("a[href*='/judge/']").first.wait_for(state="attached")
    print("The workers ran the sample experiment.")
    return link


def move(stack):
    """To an embedded database and back."""
    first, second = stack.folder / "first.zip", stack.folder / "second.zip"
    first.write_bytes(simulacra(stack, "backup", "-"))
    embedded = {"env": own_environment(SIMULACRA_HOME=stack.folder / "laptop"), "cwd": stack.folder, "check": True}
    for arguments in (("restore", first), ("backup", second)):
        subprocess.run([stack.folder / "venv/bin/simulacra", *arguments], **embedded)
    moved = rows_of(second)
    log = moved["tables/accounts_event.tsv"]
    [restored] = [row for row in log if b"workspace restored" in row]
    log.remove(restored)
    assert rows_of(first) == moved
    back = {"input": second.read_bytes()}
    assert b"is in use" in stack.run("migrate", "simulacra", "restore", "-", "--replace", **back).stderr
    assert set(stack.stop(*SITE)) == {0}
    simulacra(stack, "restore", "-", "--replace", **back)
    stack.start(*SITE)
    print("The workspace went to an embedded database and back, row for row.")


def rehearse(stack, page):
    address = f"https://localhost:{stack.ports['https']}"
    configure(stack, address)
    stack.start("postgres", "redis")
    assert b"Run `simulacra migrate`" in stack.run("web", *stack.services["web"]["command"]).stderr
    simulacra(stack, *stack.services["migrate"]["command"][1:])
    stack.start(*SITE)
    stack.start("proxy")
    print("Every service passes its health check.")
    link = use(stack, page, address)
    print(simulacra(stack, "doctor", "--call-models").decode(), end="")
    move(stack)
    page.context.clear_cookies()
    sign_in(page, address)

    stack.stop("postgres")
    assert not stack.is_healthy("web")
    stack.start("postgres")
    eventually(lambda: stack.is_healthy("web"))
    print("The web server is unhealthy while PostgreSQL is away, and then well again.")

    logs = "".join(stack.log(service) for service in (*SITE, "proxy"))
    assert any(json.loads(line).get("route") == "/sign-in/<token>/" for line in logs.splitlines())
    assert [line for line in logs.splitlines() if not line.startswith("{")] == []
    assert link.split("/")[-2] not in logs
    print(f"All {len(logs.splitlines())} lines of their logs are JSON, and none holds the link.")
    assert set(stack.stop(*SITE)) == {0}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("uv", help="the path of uv")
    parser.add_argument("--port", type=int, default=8130, help="the first of five")
    options = parser.parse_args()
    browser = os.environ.get("SIMULACRA_TEST_BROWSER") or next(filter(None, map(shutil.which, BROWSERS)), None)
    with tempfile.TemporaryDirectory(prefix="simulacra-server-") as name, sync_playwright() as playwright:
        # For the account that runs PostgreSQL and nginx in root's place.
        Path(name).chmod(0o711)
        build_image(options.uv, Path(name))
        stack = Stack(Path(name), options.port)
        page = playwright.chromium.launch(executable_path=browser).new_page(ignore_https_errors=True)
        page.set_default_timeout(180_000)
        try:
            rehearse(stack, page)
        except BaseException:
            print(*(f"{log.name}:\n{log.read_text()[-1500:]}" for log in stack.folder.glob("*.log")), sep="\n")
            raise
        finally:
            stack.stop("proxy", *SITE)
            stack.stop("postgres", "redis")


if __name__ == "__main__":
    main()
