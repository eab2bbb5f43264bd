"""The services of docker-compose.yml as plain processes, with host names and ports changed to loopback."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from simulacra_site.local.postgres import Postgres
from simulacra_site.local.programs import REDIS
from simulacra_site.local.unprivileged import StandIn
from simulacra_site.workspace import Workspace
from tests.installs.check import REPOSITORY, own_environment
from tests.local.commands import eventually

NGINX = """
daemon off; pid {0}/nginx.pid; events {{}}
http {{
    client_body_temp_path {0}/body; proxy_temp_path {0}/proxy; fastcgi_temp_path {0}/other;
    uwsgi_temp_path {0}/other; scgi_temp_path {0}/other;
    {1}
}}
"""


def build_image(uv, folder):
    """Runs the Dockerfile's `uv sync` lines on what .dockerignore lets through, then deletes that source."""
    source = folder / "source"
    source.mkdir()
    for line in (REPOSITORY / ".dockerignore").read_text().splitlines():
        if line.startswith("!"):
            (shutil.copytree if (REPOSITORY / line[1:]).is_dir() else shutil.copy)(
                REPOSITORY / line[1:], source / line[1:]
            )
    environment = own_environment(UV_PROJECT_ENVIRONMENT=folder / "venv", UV_PYTHON=sys.executable)
    for line in (REPOSITORY / "Dockerfile").read_text().splitlines():
        if line.startswith("RUN uv sync"):
            subprocess.run(
                f"{shlex.quote(uv)} -q {line.removeprefix('RUN uv')}",
                shell=True,
                cwd=source,
                env=environment,
                check=True,
            )
    shutil.rmtree(source)


def compose_config(folder, variables):
    """Validated, and filled in from a copy of the example file."""
    shutil.copy(REPOSITORY / "docker-compose.yml", folder)
    lines = "".join(f"{name}={value}\n" for name, value in variables.items())
    (folder / ".env").write_text((REPOSITORY / "deploy/example.env").read_text() + lines)
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    command = [*compose, "--profile=local-model", "config", "--format=json"]
    return subprocess.run(command, cwd=folder, env=own_environment(), capture_output=True, text=True)


class Stack:
    def __init__(self, folder: Path, first_port: int):
        self.folder, self.services, self.processes = folder, {}, {}
        self.ports = dict(
            zip(("https", "http", "web", "postgres", "redis"), range(first_port, first_port + 5), strict=True)
        )
        workspace = Workspace.from_environment()
        Postgres(workspace).install()
        programs = [folder / "venv/bin", Postgres(workspace).executables, REDIS.install(workspace.cache), "/usr/sbin"]
        self._path = os.pathsep.join([*map(str, programs), *os.get_exec_path()])

    def configure(self, config):
        self.services = json.loads(self._on_loopback(config).replace("$$", "$"))["services"]

    def _on_loopback(self, text):
        https, http, web, postgres, redis = self.ports.values()
        changes = {
            "@postgres:5432": f"@127.0.0.1:{postgres}",
            "--port=5432": f"--port={postgres}",
            "@redis:6379": f"@127.0.0.1:{redis}",
            "-p 6379": f"-p {redis}",
            **dict.fromkeys(("0.0.0.0:8000", "127.0.0.1:8000", "web:8000"), f"127.0.0.1:{web}"),
            "127.0.0.1:80/": f"127.0.0.1:{http}/",
            "listen 80": f"listen 127.0.0.1:{http}",
            "listen 443": f"listen 127.0.0.1:{https}",
            "/etc/nginx/tls": str(self.folder),
        }
        for old, new in changes.items():
            text = text.replace(old, new)
        return text

    def environment(self, service, replica=0):
        own = {
            "PATH": self._path,
            "SIMULACRA_HOME": self.folder / "workspace",
            "SIMULACRA_HEARTBEAT_FILE": self.folder / f"heartbeat-{service}-{replica}",
            "SSL_CERT_FILE": self.folder / "certificate.pem",
            "NO_PROXY": "localhost,127.0.0.1",
        }
        return own_environment(**{**self.services[service].get("environment", {}), **own})

    def run(self, service, *command, replica=0, **options):
        """As `docker compose run` would."""
        return subprocess.run(
            command, env=self.environment(service, replica), cwd=self.folder, capture_output=True, **options
        )

    def start(self, *services):
        started = [
            (each, n) for each in services for n in range(self.services[each].get("deploy", {}).get("replicas", 1))
        ]
        for service, replica in started:
            command, options = self._command(service)
            with (self.folder / f"{service}-{replica}.log").open("a") as log:
                self.processes[service, replica] = subprocess.Popen(
                    command, env=self.environment(service, replica), cwd=self.folder, stdout=log, stderr=log, **options
                )
        for each in started:
            eventually(lambda each=each: self.processes[each].poll() is not None or self.is_healthy(*each))
            assert self.processes[each].poll() is None, self.log(*each)

    def is_healthy(self, service, replica=0):
        kind, *test = self.services[service]["healthcheck"]["test"]
        return self.run(service, *(["sh", "-c"] if kind == "CMD-SHELL" else []), *test, replica=replica).returncode == 0

    def stop(self, *services):
        """Returns their exit codes."""
        stopping = {each: self.processes.pop(each) for each in list(self.processes) if each[0] in services}
        for (service, _), process in stopping.items():
            # The image of PostgreSQL asks for its fast shutdown too.
            process.send_signal(signal.SIGINT if service == "postgres" else signal.SIGTERM)
        for process in stopping.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
            process.kill()
        return [process.wait() for process in stopping.values()]

    def log(self, service, replica=0):
        return (self.folder / f"{service}-{replica}.log").read_text()

    def _command(self, service):
        """With what the service's image would have done."""
        if service == "proxy":
            site = self._on_loopback((REPOSITORY / "deploy/nginx.conf").read_text())
            (self.folder / "nginx.conf").write_text(NGINX.format(self.folder, site))
            return ["nginx", "-e", "stderr", "-c", self.folder / "nginx.conf"], {}
        command = self.services[service]["command"]
        if service == "redis":
            return [*command, "--port", str(self.ports["redis"]), "--bind", "127.0.0.1"], {}
        if service == "postgres":
            stand_in, data = StandIn.if_root(), self.folder / "postgres"
            options = stand_in.process_options if stand_in else {}
            if not data.exists():
                data.mkdir(mode=0o700)
                if stand_in:
                    stand_in.give(data)
                script = (
                    'initdb -D postgres -U "$POSTGRES_USER" --auth=scram-sha-256 --pwfile=<(echo "$POSTGRES_PASSWORD") '
                    '$POSTGRES_INITDB_ARGS && postgres --single -D postgres postgres <<< "CREATE DATABASE $POSTGRES_DB"'
                )
                self.run(service, "bash", "-c", script, check=True, **options)
            return [*command, "-D", data, "-k", "", "-h", "127.0.0.1", "-p", str(self.ports["postgres"])], options
        return command, {}
