import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from simulacra_site.cli import simulacra

ONE_MORE = "target,A,B\n1,1,2\n2,2,3\n3,3,4\n4,4,5\n5,2,3\n6,3,4\n"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "ratings.csv"


def run(file, text, *options):
    file.write_text(text)
    return CliRunner().invoke(simulacra, ["agreement", str(file), *options], catch_exceptions=False).stdout


def test_json_holds_the_six_forms_and_alpha(file):
    document = json.loads(run(file, ONE_MORE, "--json"))

    assert (document["targets"], document["raters"], len(document["icc"])) == (6, 2, 6)
    assert document["icc"]["ICC(A,1)"]["value"] == pytest.approx(0.6875)
    assert len(document["icc"]["ICC(A,1)"]["ci95"]) == 2
    assert (document["icc"]["ICC(C,1)"]["value"], document["icc"]["ICC(C,1)"]["ci95"]) == (1, None)
    assert document["icc"]["ICC(C,1)"]["reason"]
    assert {"nominal", "ordinal", "interval"} <= set(document["alpha"])


def test_text_leads_with_the_headline_and_says_how_the_file_was_read(file):
    text = run(file, ONE_MORE)

    assert text.startswith("ICC(A,k): 0.815, 95% interval")
    assert "Targets: target. Raters: A, B." in text
    assert "score higher" in text


def test_a_half_is_rounded_as_on_the_pages(file):
    rows = "".join(f"t{n},{n % 4 + 1},{(n + (n < 3)) % 4 + 1}\n" for n in range(16))

    assert "81.3%" in run(file, "target,A,B\n" + rows), "13 of 16 is 81.25%."


def test_panels_show_the_crossed_model_and_the_papers_average(file):
    text = run(file, "id,A,B,C\n1,1,2,\n2,4,4,\n3,5,4,\n4,,1,2\n5,,3,3\n6,,5,4\n")

    assert text.startswith("ICC(A,k), crossed model: 0.9")
    assert "The paper's method" in text


def test_an_option_settles_an_ambiguous_first_column(file):
    assert json.loads(run(file, "Ann,Bo\n1,2\n2,2\n3,4\n", "--no-target", "--json"))["raters"] == 2


def test_a_failure_is_one_line_that_names_the_rows(file):
    file.write_text("item,rater,score\n1,A,4\n1,B,5\n1,A,2\n")

    done = subprocess.run([sys.executable, "-m", "simulacra_site", "agreement", file], capture_output=True, text=True)

    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "rows 2 and 4" in done.stderr
