"""Writes this release's sample backup, and the list of what it offers: `scripts/sample-backup`."""

import os
import re
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

from simulacra_site.local.site import running_site
from simulacra_site.workspace import Workspace
from tests.backup.known import SAMPLES, SECRET_KEY
from tests.fake_model import FakeModel

# Django's and django-rq's own, which Simulacra never writes to.
UNUSED_TABLES = {"auth_group", "auth_group_permissions"}
_A_PATH = re.compile(rb"(?<![\w.>-])/(?:home|root|tmp|usr|var|opt|work|Users|private)/")


def faults_of(path):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    empty = {Path(name).stem for name, content in members.items() if name.startswith("tables/") and not content}
    faults = [f"{table} is empty: give it a row in tests/backup/sample_lab.py." for table in empty - UNUSED_TABLES]
    return sorted(faults + [f"{name} holds a machine's path." for name in members if _A_PATH.search(members[name])])


def main():
    model = FakeModel()
    for name in [*os.environ]:
        if name.startswith(("OPENAI_", "SIMULACRA_", "DATABASE_URL", "REDIS_URL")) and name != "SIMULACRA_CACHE":
            del os.environ[name]
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(SIMULACRA_HOME=home, SIMULACRA_SECRET_KEY=SECRET_KEY, OPENAI_BASE_URL=model.url)
        os.environ.update(SIMULACRA_MODEL="fake-chat", SIMULACRA_EMBEDDING_MODEL="fake-embeddings")
        draft = Path(home, "sample.zip")
        with running_site(Workspace.from_environment()):
            from simulacra_site.accounts.setup import find_project
            from simulacra_site.transfer.backup.taking import take_backup
            from tests.backup.offered import offered
            from tests.backup.sample_lab import build_lab

            build_lab(find_project(None), model)
            manifest, lines = take_backup(draft), sorted(offered())
        if faults := faults_of(draft):
            sys.exit("\n".join(faults))
        path = shutil.copyfile(draft, SAMPLES / f"{manifest.release}.zip")
    path.with_suffix(".txt").write_text("".join(f"{line}\n" for line in lines), "utf-8")
    print(f"Wrote {manifest.rows:,} rows of {len(manifest.tables)} tables to {path} ({path.stat().st_size:,} bytes).")


if __name__ == "__main__":
    main()
