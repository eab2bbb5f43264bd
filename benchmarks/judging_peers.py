"""Potato and Label Studio for `judging_speed`: each installed apart, served on loopback, and worked by HTTP."""

import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2

from simulacra_site.local.ports import LOOPBACK, claimable_port, status_of

STARTING_SECONDS = 900
SCALE = ["1", "2", "3", "4", "5"]


class System:
    """One product with its tasks loaded. Judges are numbered from 0."""

    name: str
    clients: list[httpx2.Client]

    def page(self, judge: int) -> str:
        """The address of the judge's screen."""
        raise NotImplementedError

    def submit_and_next(self, judge: int, *, score: int, description: str) -> str:
        """Returns the body that brings the next task."""
        raise NotImplementedError

    def stored(self) -> int:
        """How many submissions it has kept."""
        raise NotImplementedError


def browser_like(url: str) -> httpx2.Client:
    def refuse_failure(response: httpx2.Response) -> None:
        if response.is_error:
            raise RuntimeError(f"{response.request.url}: {response.status_code} {response.read()[:500]!r}")

    hooks = {"response": [refuse_failure]}
    return httpx2.Client(base_url=url, follow_redirects=True, timeout=300, trust_env=False, event_hooks=hooks)


def hidden_value(page: str, name: str) -> str:
    return re.findall(rf'name="{name}"[^>]* value="([^"]*)"', page)[0]


def installed(requirement: str, peers: Path, *helpers: str) -> Path:
    """The folder of programs of an environment that holds this package, and no others but `helpers`."""
    home = peers / requirement.replace("==", "-")
    if not (home / "installed").exists():
        print(f"Installing {requirement} in {home}", file=sys.stderr)
        uv, python = shutil.which("uv"), home / "bin" / "python"
        subprocess.run([sys.executable, "-m", "venv", *["--without-pip"] * bool(uv), home], check=True)
        install = [uv, "pip", "install", "--python", python] if uv else [python, "-m", "pip", "install"]
        subprocess.run(["nice", *install, "--quiet", requirement, *helpers], check=True, cwd=peers)
        (home / "installed").touch()
    return home / "bin"


@contextmanager
def serving(command: Sequence[Any], *, port: int, folder: Path, environment: Mapping[str, str]) -> Iterator[str]:
    with (folder / "server.log").open("w") as log:
        # A session each, as Simulacra's own services have, since Linux may share the processor out by session.
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        server = subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True, **streams)
    try:
        deadline = time.monotonic() + STARTING_SECONDS
        while status_of(port, "/health") is None:
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{(folder / 'server.log').read_text()[-3000:]}")
            time.sleep(0.5)
        yield f"http://{LOOPBACK}:{port}"
    finally:
        server.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.wait(60)
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)


def _bare_environment(folder: Path) -> dict[str, str]:
    return {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}


class Potato(System):
    name = "Potato 2.12.1"
    requirement = "potato-annotation==2.12.1"

    @classmethod
    @contextmanager
    def running(cls, programs: Path, folder: Path, texts: Sequence[str], judges: int) -> Iterator["Potato"]:
        lines = (json.dumps({"id": f"task-{number}", "text": text}) + "\n" for number, text in enumerate(texts))
        (folder / "tasks.jsonl").write_text("".join(lines))
        # Its telemetry is off unless asked for, and it has no update check.
        config = {
            "annotation_task_name": "Judging",
            "task_dir": ".",
            "output_annotation_dir": "output/",
            "data_files": ["tasks.jsonl"],
            "item_properties": {"id_key": "id", "text_key": "text"},
            "user_config": {"allow_all_users": True, "users": []},
            "annotation_schemes": [
                {"annotation_type": "text", "name": "description", "description": "Describe", "multiline": True},
                {"annotation_type": "radio", "name": "score", "description": "Score", "labels": SCALE},
            ],
        }
        (folder / "config.yaml").write_text(json.dumps(config))
        port = claimable_port()
        command = [programs / "potato", "start", "config.yaml", "--host", LOOPBACK, "--port", str(port)]
        with serving(command, port=port, folder=folder, environment=_bare_environment(folder)) as url:
            yield cls(url, folder, judges)

    def __init__(self, url: str, folder: Path, judges: int) -> None:
        self.folder, self.clients, self.tasks = folder, [browser_like(url) for _ in range(judges)], []
        for number, client in enumerate(self.clients):
            client.post("/register", data={"email": f"judge{number}", "pass": secrets.token_urlsafe()})
            self.tasks.append(hidden_value(client.get("/annotate").text, "instance_id"))

    def page(self, judge: int) -> str:
        return "/annotate"

    def submit_and_next(self, judge: int, *, score: int, description: str) -> str:
        client, task = self.clients[judge], self.tasks[judge]
        answers = {"description:text_box": description, f"score:{score}": str(score)}
        client.post("/updateinstance", json={"instance_id": task, "annotations": answers, "span_annotations": []})
        # Its own page takes three requests. Asked this way, it sends the next task in the second.
        page = client.post("/annotate", json={"action": "next_instance", "instance_id": task}).text
        self.tasks[judge] = hidden_value(page, "instance_id")
        return page

    def stored(self) -> int:
        states = (json.loads(path.read_text()) for path in self.folder.glob("output/*/user_state.json"))
        return sum(len(each) == 2 for state in states for each in state["instance_id_to_label_to_value"].values())


class LabelStudio(System):
    name = "Label Studio 1.23.2"
    requirement = "label-studio==1.23.2"
    SCREEN = (
        '<View><Text name="text" value="$text"/><TextArea name="description" toName="text"/>'
        '<Rating name="score" toName="text" maxRating="5"/></View>'
    )
    OFFLINE = {
        "COLLECT_ANALYTICS": "false",
        "LATEST_VERSION_CHECK": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
        "FEATURE_FLAGS_OFFLINE": "true",
    }

    @classmethod
    @contextmanager
    def running(cls, programs: Path, folder: Path, texts: Sequence[str], judges: int) -> Iterator["LabelStudio"]:
        port = claimable_port()
        command = [programs / "label-studio", "start", "--no-browser", "--internal-host", LOOPBACK, "--port", str(port)]
        environment = {**_bare_environment(folder), **cls.OFFLINE, "LABEL_STUDIO_BASE_DATA_DIR": str(folder)}
        # Creating its database takes minutes, so an empty one is kept for the next time.
        database, empty = folder / "label_studio.sqlite3", programs.parent / "empty.sqlite3"
        if empty.exists():
            shutil.copy(empty, database)
        with serving(command, port=port, folder=folder, environment=environment) as url:
            shutil.copy(database, empty)
            yield cls(url, texts, judges)

    def __init__(self, url: str, texts: Sequence[str], judges: int) -> None:
        self.clients = [browser_like(url) for _ in range(judges)]
        for number, client in enumerate(self.clients):
            token = hidden_value(client.get("/user/signup/").text, "csrfmiddlewaretoken")
            account = {"email": f"judge{number}@example.org", "password": secrets.token_urlsafe()}
            client.post("/user/signup/", data={**account, "csrfmiddlewaretoken": token})
            client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
        owner = self.clients[0]
        self.project = owner.post("/api/projects/", json={"title": "Judging", "label_config": self.SCREEN}).json()["id"]
        owner.post(f"/api/projects/{self.project}/import", json=[{"text": text} for text in texts])
        self.tasks = [self._next(judge).json()["id"] for judge in range(judges)]

    def page(self, judge: int) -> str:
        return f"/projects/{self.project}/data?labeling=1"

    def submit_and_next(self, judge: int, *, score: int, description: str) -> str:
        result = [
            {"from_name": "description", "to_name": "text", "type": "textarea", "value": {"text": [description]}},
            {"from_name": "score", "to_name": "text", "type": "rating", "value": {"rating": score}},
        ]
        self.clients[judge].post(f"/api/tasks/{self.tasks[judge]}/annotations/", json={"result": result})
        following = self._next(judge)
        self.tasks[judge] = following.json()["id"]
        return following.text

    def _next(self, judge: int) -> httpx2.Response:
        return self.clients[judge].get(f"/api/projects/{self.project}/next/")

    def stored(self) -> int:
        return int(self.clients[0].get(f"/api/projects/{self.project}/").json()["total_annotations_number"])
