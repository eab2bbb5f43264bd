"""Real PostgreSQL, Redis, workers and Chromium, started when a test first needs them."""

import os
import shutil
import subprocess
import sys
import threading
from urllib.parse import quote

import django_rq
import psycopg
import pytest
from django.conf import settings
from django.db import connection, transaction
from django.test import TransactionTestCase

from simulacra_site.accounts.models import Project
from simulacra_site.local.services import running_services
from simulacra_site.privacy.register import register_path
from tests.factories import finish_jobs, make_user
from tests.fake_model import FakeModel

# The headless shell comes first: it opens a page in a fraction of the time.
BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]


def pytest_unconfigure():
    shutil.rmtree(settings.WORKSPACE.home, ignore_errors=True)


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    with running_services(settings.WORKSPACE):
        # Nothing here has to outlast a power cut.
        with psycopg.connect(settings.WORKSPACE.database_url, autocommit=True) as server:
            server.execute("ALTER SYSTEM SET fsync = off")
            server.execute("SELECT pg_reload_conf()")
        yield


@pytest.fixture(autouse=True)
def empty_register():
    """It is a file, which emptying the database leaves for the next test to find."""
    yield
    register_path().unlink(missing_ok=True)


@pytest.fixture(scope="session", autouse=True)
def quick_emptying():
    """After a test that commits, Django would truncate every table and set it up again, which takes seconds."""

    def empty(_):
        names = set(connection.introspection.django_table_names()) - {"auth_permission", "django_content_type"}
        tables = sorted(map(connection.ops.quote_name, names))
        with transaction.atomic(), connection.cursor() as cursor:
            # No trigger or foreign key objects to a replica.
            cursor.execute(f"LOCK {', '.join(tables)}; SET LOCAL session_replication_role = replica")
            cursor.execute("".join(f"DELETE FROM {table};" for table in tables))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TransactionTestCase, "_fixture_teardown", empty)
        yield


@pytest.fixture
def project(db):
    return Project.objects.create(name="Lab")


@pytest.fixture
def researcher(project):
    return make_user(project, "researcher")


@pytest.fixture
def reviewer(project):
    return make_user(project, "reviewer")


@pytest.fixture
def fake_model(monkeypatch):
    """Becomes the default chat and embedding model."""
    model = FakeModel()
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("SIMULACRA_MODEL", "fake-chat")
    monkeypatch.setenv("SIMULACRA_EMBEDDING_MODEL", "fake-embeddings")
    monkeypatch.setattr("simulacra_site.llm.client.BACKOFF", (0.01,) * 8)
    yield model
    model.close()


@pytest.fixture
def start_worker(transactional_db):
    """Starts a real `rqworker` process on the test database."""
    database = connection.settings_dict
    environment = {
        **os.environ,
        "DJANGO_SETTINGS_MODULE": "simulacra_site.settings",
        "DATABASE_URL": f"postgresql://{database['USER']}@{quote(database['HOST'], safe='')}/{database['NAME']}",
    }
    django_rq.get_connection("work").flushdb()
    workers = []

    def start(*options, **variables):
        command = [sys.executable, "-m", "django", "rqworker", "chat", "work", "--verbosity=0", *options]
        workers.append(subprocess.Popen(command, env=environment | variables, cwd=settings.ASSETS))
        return workers[-1]

    yield start
    for process in workers:
        process.kill()
        process.wait()


@pytest.fixture
def worker(start_worker):
    return start_worker()


@pytest.fixture
def working(transactional_db, fake_model):
    """A worker in a thread, which starts sooner than a real one."""
    over = threading.Event()

    def work():
        while not over.wait(0.05):
            finish_jobs()
        connection.close()

    thread = threading.Thread(target=work)
    thread.start()
    yield
    over.set()
    thread.join()


@pytest.fixture
def open_page(live_server, transactional_db, monkeypatch):
    """Opens a page in a browser of its own, signed in as `user` if given. A script error or a 500 fails the test."""
    from django.test import Client
    from playwright.sync_api import expect, sync_playwright

    # Playwright keeps an event loop in this thread, which Django mistakes for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
    expect.set_options(timeout=30_000)
    installed = next(filter(None, map(shutil.which, BROWSERS)), None)
    problems = []

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=os.environ.get("SIMULACRA_TEST_BROWSER") or installed)

        def open_as(user=None, **options):
            context = browser.new_context(base_url=live_server.url, **options)
            if user:
                client = Client()
                client.force_login(user)
                session = client.cookies[settings.SESSION_COOKIE_NAME]
                context.add_cookies([{"name": session.key, "value": session.value, "url": live_server.url}])
            page = context.new_page()
            page.on("pageerror", lambda error: problems.append(str(error)))
            page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
            page.on("response", lambda response: response.status >= 500 and problems.append(response.url))
            return page

        yield open_as
        browser.close()
        # Beside that event loop the test had a connection of its own, which would outlive the database.
        connection.close()
    assert problems == []
