import hashlib
import os
import subprocess
import sys

import pytest

from judging.pool import exclude_judge
from judging.studies import close_study
from simulacra_site.errors import UserError
from simulacra_site.transfer.folders.registry import find_record
from simulacra_site.transfer.folders.verifying import verify_folder
from simulacra_site.transfer.folders.writing import export_folder
from tests.judging.building import finish, judge_named, make_draft, make_study, unblind
from tests.judging.report.reading import varied


def exported(study, path):
    kind, record = find_record(study.project, f"study-{study.number}")
    export_folder(kind=kind, record=record, user=study.created_by, path=path)
    return path


def forge(folder, name, old, new):
    """Change a file and mend its checksum, so that only the figures can tell."""
    before = (folder / name).read_bytes()
    after = before.replace(old.encode(), new.encode(), 1)
    assert after != before
    (folder / name).write_bytes(after)
    sums = (folder / "SHA256SUMS").read_text()
    (folder / "SHA256SUMS").write_text(sums.replace(*(hashlib.sha256(each).hexdigest() for each in (before, after))))


@pytest.fixture
def folder(run, researcher, tmp_path):
    study = make_study(run, guesses=2, check_percent=10)
    finish(study, score=varied)
    exclude_judge(judge=judge_named(study, "R1"), reason="=Asleep, “twice”.", by=researcher)
    unblind(study)
    return exported(study, tmp_path / "study")


def test_an_exported_study_is_verified_with_no_services(folder, tmp_path):
    environment = {"PATH": os.environ["PATH"], "SIMULACRA_HOME": str(tmp_path / "none")}

    done = subprocess.run(
        [sys.executable, "-m", "simulacra_site", "verify", str(folder)], env=environment, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    assert "ratings" in done.stdout
    assert "Judge 3 was excluded" in (folder / "paper.md").read_text()
    assert not (tmp_path / "none").exists()


def test_the_paragraph_for_a_paper_says_when_judging_was_still_open(run, researcher, tmp_path):
    study = make_study(run)
    finish(study, score=varied)
    early = exported(study, tmp_path / "open")
    close_study(study=study, by=researcher)
    final = exported(study, tmp_path / "closed")

    for name in ("paper.md", "paper.tex"):
        assert "no figure is final" in (early / name).read_text()
        assert "no figure is final" not in (final / name).read_text()
    assert verify_folder(early).problems == []


def test_a_changed_rating_figure_or_paragraph_is_found(folder):
    def problems(name, old, new):
        forge(folder, name, old, new)
        found = " ".join(verify_folder(folder).problems)
        forge(folder, name, new, old)
        return found

    lines = (folder / "ratings.csv").read_text().splitlines()
    line = next(each for each in lines if '"similarity"' in each and ',3,"Partly alike",1,' in each)
    assert "report/scores.csv" in problems("ratings.csv", line, line.replace('3,"Partly alike"', '5,"Very much alike"'))
    assert "not on its task's scale" in problems("ratings.csv", line, line.replace('3,"Partly', '99,"Partly'))
    assert "score_label" in problems("ratings.csv", line, line.replace("Partly alike", "Alike"))
    assert "report/scores.csv, row 3" in problems("report/scores.csv", '"macm",', '"macm",77')
    assert "paper.md" in problems("paper.md", "2 characters", "20 characters")
    assert "study.json" in problems("study.json", '"judges"', '"jduges"')
    assert verify_folder(folder).problems == []


def test_a_blind_study_is_exported_without_the_key_and_verifies(study, researcher, tmp_path):
    finish(study, score=varied)
    close_study(study=study, by=researcher)

    folder = exported(study, tmp_path / "blind")

    everything = "".join(each.read_text() for each in folder.rglob("*") if each.is_file())
    assert verify_folder(folder).problems == []
    assert "mcam" not in everything
    assert "Is careful" not in everything
    assert "macm" not in "".join(each.read_text() for each in folder.rglob("*.csv"))


def test_a_draft_has_nothing_to_export(run, tmp_path):
    with pytest.raises(UserError, match="is a draft"):
        exported(make_draft(run), tmp_path / "draft")
