"""What takes longest to do to a large project: `python -m benchmarks.scale_actions FOLDER`.

The folder is one that `python -m benchmarks.scale --keep FOLDER` has filled. It is backed up and restored into a
scratch workspace, where the rest is done. The baseline is `pg_dump --format=custom` of the same data.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from simulacra_site.local.postgres import Postgres
from simulacra_site.local.site import running_site
from simulacra_site.workspace import Workspace

BASELINE = "pg_dump"


@contextmanager
def timed(name: str, seconds: dict[str, float]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[name] = time.perf_counter() - start


def simulacra(home: Path, *arguments: str | Path) -> None:
    command = [sys.executable, "-m", "simulacra_site", *arguments]
    subprocess.run(command, env={**os.environ, "SIMULACRA_HOME": str(home)}, check=True)


def act(workspace: Workspace, seconds: dict[str, float]) -> None:
    from django.db import connection

    from experiments.models import Response
    from judging.models import Study
    from judging.opening import open_study
    from judging.panels import draw_panels
    from simulacra_site.accounts.setup import find_project, first_administrator
    from simulacra_site.dashboard.administration.deletion import delete_project
    from simulacra_site.dashboard.administration.projects import archive
    from simulacra_site.privacy.withdrawal import withdraw

    database, project, administrator = connection.settings_dict, find_project(None), first_administrator()
    dump = [Postgres(workspace).executables / "pg_dump", "--format=custom", "--host", database["HOST"]]
    with timed(BASELINE, seconds):
        subprocess.run([*dump, "--username", database["USER"], database["NAME"]], stdout=subprocess.DEVNULL, check=True)
    draft = Study.objects.filter(status=Study.Status.DRAFT).latest("number")
    with timed(f"Drawing panels for {draft.cases.count():,} characters", seconds):
        draw_panels(study=draft, by=administrator)
    with timed("Opening that study", seconds):
        open_study(study=draft, by=administrator)
    with timed("A withdrawal", seconds):
        withdraw(participant=project.participants.latest("created_at"))
    archive(project=project, by=administrator)
    with timed("Deleting the project", seconds):
        delete_project(project=project, typed_name=project.name, by=administrator)
    assert not Response.objects.exists()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    home = parser.parse_args().folder.resolve()
    seconds: dict[str, float] = {}
    for name in ("DATABASE_URL", "REDIS_URL"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory(prefix="simulacra-actions-") as scratch:
        Path(scratch).chmod(0o711)
        backup, copy = Path(scratch, "backup.zip"), Path(scratch, "workspace")
        with timed("Backing up", seconds):
            simulacra(home, "backup", backup)
        with timed("Restoring", seconds):
            simulacra(copy, "restore", backup)
        os.environ["SIMULACRA_HOME"] = str(copy)
        with running_site(workspace := Workspace.from_environment()):
            act(workspace, seconds)
    print("\n| Step | Time | To the baseline |\n|---|--:|--:|")
    for name, taken in seconds.items():
        print(f"| {name} | {taken:,.1f} s | {taken / seconds[BASELINE]:.2f} |")


if __name__ == "__main__":
    main()
