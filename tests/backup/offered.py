"""What a release offers to scripts and to stored work, a line each. Every later release must offer it too."""

import hashlib
import re
from importlib import import_module
from pathlib import Path

import click

from experiments.instruments.registry import INSTRUMENTS
from experiments.reports.keeping import Keepable
from simulacra_site.api.v1.site import api
from simulacra_site.cli import COMMANDS, simulacra
from simulacra_site.jobs.tasks import Task
from simulation.methods.registry import METHODS
from tests.privacy.routes import routes

ROOT = Path(__file__).parents[2]
PACKAGES = ("characters", "experiments", "judging", "simulacra_site", "simulation")


def offered():
    return {
        *(f"route {re.sub('<[^>]*>', '<>', pattern)}" for _, pattern in routes()),
        *_commands(),
        *_api(),
        *(f"instrument {name}" for name in INSTRUMENTS),
        *(f"method {name}" for name in METHODS),
        *_stored_paths(),
        *_migrations(),
    }


def _commands():
    for name in COMMANDS:
        yield f"command {name}"
        options = (each for each in simulacra.get_command(None, name).params if isinstance(each, click.Option))
        yield from (f"command {name} {flag}" for each in options for flag in (*each.opts, *each.secondary_opts))


def _api():
    schema = api.get_openapi_schema(path_prefix="/")
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            yield (call := f"api {method} {re.sub('{[^}]*}', '{}', path)}")
            yield from (f"{call} {each['name']}" for each in operation["parameters"] if each["in"] != "path")
    for name, shape in schema["components"]["schemas"].items():
        yield from (f"api field {name}.{field}" for field in shape.get("properties", ()))


def _stored_paths():
    """Jobs name these classes. One that moves must stay importable where it was."""
    for package in PACKAGES:
        for path in ROOT.glob(f"{package}/**/*.py"):
            if re.search(r"^class \w+\(.*(Task|Writing|Keepable|OfDraft)", path.read_text("utf-8"), re.MULTILINE):
                import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    waiting = [Task, Keepable]
    while waiting:
        waiting += (kind := waiting.pop()).__subclasses__()
        if kind.__module__.startswith(PACKAGES):
            yield f"class {kind.__module__}.{kind.__qualname__}"


def _migrations():
    for path in (each for package in PACKAGES for each in ROOT.glob(f"{package}/**/migrations/0*.py")):
        digest = hashlib.sha256(path.read_text("utf-8").encode()).hexdigest()[:16]
        yield f"migration {path.relative_to(ROOT).as_posix()} {digest}"
