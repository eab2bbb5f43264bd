"""Past a limit of docs/limits.md, the refusal is quick and names it."""

import json
import os
import subprocess
import sys

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import DataError
from django.test import Client

from experiments.models import Run
from experiments.plans import plan_run
from simulacra_site.errors import UserError
from simulacra_site.pages.failures import UserErrorMiddleware
from simulacra_site.pages.sizes import MEGABYTE
from tests.factories import make_version

NAMED = {
    "bomb.zip": "64 MB",
    "bomb.xlsx": "100,000,000 bytes",
    "bomb.docx": "MB",
    "pools.zip": "MB",
    "many.zip": "20,000 files",
    "outside.zip": "leads outside",
    "path.zip": "500 characters",
    "deep.jsonl": "64 levels",
    "deep.json": "64 levels",
    "deep.qsf": "64 levels",
    "bytes.csv": "50,000,000 bytes",
    "rows.csv": "1,048,576 rows",
    "cells.csv": "5,000,000 cells",
    "people.csv": "20,000",
    "long.srt": "2,000,000 characters",
}


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap on memory.")
def test_files_far_past_a_limit_are_refused_under_a_cap_on_memory_and_time():
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "simulacra_site.settings", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "tests.input.oversized"]

    done = subprocess.run(command, cwd=settings.ASSETS, env=environment, capture_output=True, text=True, check=False)

    assert done.returncode == 0, done.stderr
    said = dict(map(json.loads, done.stdout.splitlines()))
    assert {name: said[name] for name, limit in NAMED.items() if limit not in said[name]} == {}


def test_a_request_that_is_too_large_is_refused_by_its_stated_length(client, project, researcher):
    def send(sender, megabytes):
        file = {"file": SimpleUploadedFile("a.csv", b"a")}
        return sender.post(f"/p/{project.pk}/agreement/", file, CONTENT_LENGTH=str(megabytes * MEGABYTE))

    client.force_login(researcher)

    for refused in (send(Client(), 11), send(client, 258), client.post("/sign-in/", {"email": ["a"] * 10_001})):
        assert refused.status_code == 413 and "256 MB" in refused.text
    large = {"file": SimpleUploadedFile("a.pdf", b"%PDF" + bytes(11 * MEGABYTE))}
    assert client.post(f"/p/{project.pk}/agreement/", large).status_code != 413


def test_a_run_past_a_million_trials_is_refused_before_anything_is_written(project, fake_model):
    versions = [make_version(project, f"Person {number}") for number in range(8)]

    with pytest.raises(UserError, match="a run holds 1,000,000"):
        plan_run(
            project=project, instrument="big-five", versions=versions, methods=["prompt", "rag", "macm"], repeats=1000
        )
    assert not Run.objects.exists()


def test_a_nul_that_reaches_the_database_is_a_refusal(rf, db):
    with pytest.raises(DataError) as raised:
        Run.objects.filter(name="\0").exists()

    assert "NUL character" in UserErrorMiddleware(print).process_exception(rf.get("/"), raised.value).text
