import pandas as pd
import pyreadstat
import pytest

from simulacra_site.tables.statistical import is_statistical, read_statistical


def read(path):
    assert is_statistical(path.read_bytes())
    return read_statistical(path.read_bytes(), path.name)


@pytest.mark.parametrize("version", [12, 13, 14])
def test_utf_8_in_a_stata_file_of_any_age(tmp_path, version):
    frame = pd.DataFrame({"said": ["Zoë", "“Tak”, Łódź"], "drink": [1, 2]})
    labels = {"variable_value_labels": {"drink": {1: "Café", 2: "Thé"}}, "column_labels": ["Réponse", "Boisson"]}
    pyreadstat.write_dta(frame, tmp_path / "wave.dta", version=version, **labels)

    found = read(tmp_path / "wave.dta")

    assert [row.cells for row in found.table.rows] == [("Zoë", "1"), ("“Tak”, Łódź", "2")]
    assert (found.descriptions["said"], found.value_labels) == ("Réponse", {"drink": {"1": "Café", "2": "Thé"}})


@pytest.mark.parametrize("version", [114, 117])
def test_windows_1252_in_an_old_stata_file_keeps_its_last_letter(tmp_path, version):
    pd.DataFrame({"said": ["Zoë", "it\x92s"]}).to_stata(tmp_path / "wave.dta", version=version, write_index=False)

    assert [row.cells for row in read(tmp_path / "wave.dta").table.rows] == [("Zoë",), ("it’s",)]


def test_a_portable_spss_file(tmp_path):
    pyreadstat.write_por(pd.DataFrame({"ID": ["A1", "B2"], "HOURS": [7.5, None]}), tmp_path / "wave.por")

    found = read(tmp_path / "wave.por")

    assert found.program == "SPSS"
    assert [row.cells for row in found.table.rows] == [("A1", "7.5"), ("B2", "")]
