"""`up` and `demo`: serve a workspace until told to stop."""

import os
import signal
import time
from contextlib import suppress
from itertools import count

from django import db

from simulacra_site.errors import UserError
from simulacra_site.local.folders import prepare_home
from simulacra_site.local.interrupts import signals_as_interrupts
from simulacra_site.local.locks import Lock
from simulacra_site.local.model_keeper import serve_model, serve_models_on_request
from simulacra_site.local.notices import notice
from simulacra_site.local.ports import LOOPBACK, claimable_port, first_free_port, status_of
from simulacra_site.local.services import use_workers
from simulacra_site.local.site import default_recipes, running_site, supervised_site
from simulacra_site.local.supervisor import Supervisor, stop_unused
from simulacra_site.local.web_server import WebServer
from simulacra_site.local.workers import workers_of
from simulacra_site.workspace import DEFAULT_PORT, Workspace, base_url

NEWS_SECONDS = 2
LONGEST_RETRY_SECONDS = 600


def serve(workspace: Workspace, *, port: int | None, demo: bool) -> None:
    prepare_home(workspace)
    # A shell starts background jobs deaf to SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with signals_as_interrupts(), Lock(workspace.run / "serving.lock") as serving:
        if running_port := _port_of_other_start(workspace, serving):
            _join(workspace, running_port, demo=demo)
            return
        with suppress(KeyboardInterrupt):
            _serve(workspace, port, demo=demo)
        notice("Simulacra has stopped. Your data is kept.")


def sign_in_link(workspace: Workspace) -> str:
    _set_base_url(int(WebServer(workspace).details.get("port", DEFAULT_PORT)))
    with running_site(workspace):
        return _new_link()


def _port_of_other_start(workspace: Workspace, serving: Lock) -> int | None:
    """Waits until another start serves pages, or until there is none and the lock is ours."""
    web = WebServer(workspace)
    attempts = count()
    while not serving.try_take():
        web.port = int(web.details.get("port", 0))
        if web.is_running() and web.answers():
            return web.port
        if next(attempts) == 0:
            notice("Waiting for another command that is starting or stopping Simulacra for this workspace…")
        time.sleep(0.2)
    return None


def _join(workspace: Workspace, port: int, *, demo: bool) -> None:
    notice(f"Simulacra is already running for {workspace.home}, on port {port}. `simulacra down` stops it.")
    _set_base_url(port)
    with running_site(workspace):
        _welcome(demo=demo)
        if demo:
            _tell_news(set())


def _serve(workspace: Workspace, wanted_port: int | None, *, demo: bool) -> None:
    # What a killed start left behind may hold the port.
    stop_unused([WebServer(workspace), *workers_of(workspace)])
    port = _choose_port(wanted_port)
    _set_base_url(port)
    with supervised_site(workspace) as supervisor:
        web = WebServer(workspace, port)
        supervisor.use(web)
        if (status := status_of(port, "/health")) != 200:
            raise web.failure(f"answered its health check with {status}")
        _welcome(demo=demo)
        # Workers first: a job that needs no local model does not wait for one.
        serve_models_on_request(supervisor)
        use_workers(supervisor)
        _wait_for_models(supervisor)
        notice(f"Simulacra is ready. Ctrl-C stops it. Data and logs are in {workspace.home}.")
        told: set[str] = set()
        try:
            while True:
                if demo:
                    _tell_news(told)
                time.sleep(NEWS_SECONDS)
        finally:
            notice("Stopping, which takes a few seconds…")


def _choose_port(wanted: int | None) -> int:
    if wanted is None:
        port = first_free_port(*range(DEFAULT_PORT, DEFAULT_PORT + 20))
        if port != DEFAULT_PORT:
            notice(f"Port {DEFAULT_PORT} is taken, so Simulacra uses port {port}.")
        return port
    try:
        return claimable_port(wanted)
    except OSError as error:
        raise UserError(
            f"Cannot serve on port {wanted}: {error.strerror}. "
            "Choose another with --port, or leave --port out to get a free one."
        ) from error


def _set_base_url(port: int) -> None:
    if not os.environ.get("SIMULACRA_BASE_URL"):
        os.environ["SIMULACRA_BASE_URL"] = f"http://{LOOPBACK}:{port}"


def _welcome(*, demo: bool) -> None:
    if demo:
        from simulacra_site.dashboard.demo import start_demo

        start_demo()
    link = _new_link()
    notice("Open this link to sign in:")
    print(link, flush=True)


def _new_link() -> str:
    from simulacra_site.accounts.setup import administrator_sign_in_path

    return base_url() + administrator_sign_in_path()


def _wait_for_models(supervisor: Supervisor) -> None:
    """Pages are of use without a model, so a failure here is retried and does not end the command."""
    pause = 30
    while True:
        try:
            for recipe in default_recipes(supervisor.workspace):
                serve_model(supervisor, recipe)
            return
        except UserError as error:
            notice(f"{error} Pages stay up, and so does work that needs no local model. Trying again in {pause} s.")
        time.sleep(pause)
        db.connections.close_all()
        pause = min(2 * pause, LONGEST_RETRY_SECONDS)


def _tell_news(told: set[str]) -> None:
    from simulacra_site.dashboard.demo import demo_news

    try:
        news = demo_news()
    except db.Error:
        # The database is being restarted; the next look connects afresh.
        db.connections.close_all()
        return
    for line in news:
        if line not in told:
            told.add(line)
            # A reader that took the link and left, as `head` does, is no reason to stop serving.
            with suppress(OSError):
                print(line, flush=True)
