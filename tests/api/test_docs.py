"""The manual's examples, run as they are printed."""

import os
import re
import shutil
import subprocess
import sys
from io import BytesIO
from pathlib import Path

import httpx2
import pandas as pd
import pytest
from django.conf import settings

from experiments.models import Run
from experiments.reports.table_files import as_csv
from experiments.reports.values import Cell, Table
from simulacra_site.tables.writer import write_csv
from simulacra_site.transfer.folders.registry import KINDS
from simulacra_site.transfer.folders.writing import export_folder
from simulation.models import Conversation
from tests.api.calling import Program, set_prices
from tests.fake_model import completion
from tests.results.running import AWKWARD_TEXT, finished_run


def examples(page, language):
    return "\n".join(
        re.findall(rf"```{language}\n(.*?)```", Path(settings.ASSETS, "docs", page).read_text(), re.DOTALL)
    )


def test_the_examples_of_the_api_run(live_server, working, project, researcher, odile, fake_model, monkeypatch, capsys):
    set_prices(1, 2)
    fake_model.reply = lambda request: None if "response_format" in request else "By the estuary."
    monkeypatch.setenv("SIMULACRA_API", f"{live_server.url}/api/v1")
    monkeypatch.setenv("SIMULACRA_TOKEN", Program(researcher, project).secret)
    monkeypatch.setitem(sys.modules, "httpx", httpx2)

    exec(examples("api.md", "python").replace("sleep(2)", "sleep(0.1)"), {})

    printed = capsys.readouterr().out
    assert "[('answered', 'By the estuary.')]" in printed and printed.endswith("\nBy the estuary.")
    assert (Run.objects.get().job.status, Conversation.objects.count()) == ("finished", 2)


@pytest.fixture
def folder(project, researcher, odile, fake_model, tmp_path, monkeypatch):
    """Its one scored trial of each method is right under rag alone."""
    fake_model.reply = lambda request: (
        {"answer": "41" if "dinghy" in str(request["messages"]) else AWKWARD_TEXT}
        if "How old" in str(request["messages"])
        else completion(None, refusal="None")
    )
    run = finished_run(project, researcher, [odile], methods=["none", "rag"])
    export_folder(kind=KINDS["run"], record=run, user=researcher, path=tmp_path / "run")
    monkeypatch.chdir(tmp_path / "run")


def test_a_folder_opens_in_pandas(folder, capsys):
    names = {}

    exec(examples("exports.md", "python"), names)

    assert re.search(r"none +0.0\nrag +1.0", capsys.readouterr().out)
    assert list(names["trials"]["text"]).count("None") == 4
    assert f"'{AWKWARD_TEXT}" in list(names["trials"]["answer"])


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R and its package jsonlite are not installed.")
def test_a_folder_opens_in_r(folder):
    script = examples("exports.md", "r") + 'cat(names(trials)[1], nrow(trials), sum(trials$text == "None"))'

    ran = subprocess.run(
        ["Rscript", "-"], input=script, text=True, capture_output=True, env={**os.environ, "LC_ALL": "C.UTF-8"}
    )

    assert re.search(r"none +0\n.*rag +1\ntrial 6 4", ran.stdout) and not ran.stderr


def test_figures_are_read_as_figures_under_names_of_their_own():
    rows = [
        [Cell("Ours"), Cell(3.5), Cell((1, 6)), Cell(2), Cell((0, 4))],
        [Cell("Theirs"), Cell("about 24"), Cell(""), Cell(None), Cell("not given")],
    ]
    table = pd.read_csv(BytesIO(as_csv(Table("t", "", ["Who", "Fit", "CI", "Score", "CI"], rows))))

    assert list(table.select_dtypes("number")) == [
        "Fit",
        "Fit, CI, low",
        "Fit, CI, high",
        "Score",
        "Score, CI, low",
        "Score, CI, high",
    ]
    assert (table["Fit, in words"][1], table["Score, CI, in words"][1]) == ("about 24", "not given")
    assert list(pd.read_csv(BytesIO(write_csv(["answer"], [["-2"], ["0"], ["2"]])))["answer"]) == [-2, 0, 2]
