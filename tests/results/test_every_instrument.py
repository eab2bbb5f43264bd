"""What must hold for whatever is in the registry. One run of each serves all the checks, since running is slow."""

from dataclasses import replace

import pytest

from experiments.instruments.registry import INSTRUMENTS
from experiments.reports.on_page import trials_address
from experiments.reports.report import report_of
from experiments.results import compute_results, results_of
from experiments.validation import stored
from simulacra_site.transfer.folders.verifying import verify_folder
from tests.results.designs import small_designs
from tests.results.running import with_mishaps


@pytest.mark.parametrize("instrument", INSTRUMENTS)
def test_a_report_opens_its_trials_and_its_export_verifies(
    instrument, run, export, project, researcher, signed_in, fake_model, django_assert_num_queries, monkeypatch
):
    fake_model.reply = with_mishaps
    for number, design in enumerate(small_designs(instrument, project, researcher)):
        done = run(instrument=instrument, **design)
        afresh = _report_on(signed_in.get(done.get_absolute_url()))
        with monkeypatch.context() as large:
            large.setattr(stored, "FEWEST_TRIALS_STORED", 1)
            stored.report_for(done)
            assert _report_on(signed_in.get(done.get_absolute_url())) == afresh
        folder = export(done, str(number))

        with django_assert_num_queries(0):
            verdict = verify_folder(folder)

        assert verdict.problems == []
        assert verdict.checked["trials"] == len(results_of(done).data.observations) and verdict.checked["figures"]
        assert_links_open_the_right_trials(done, signed_in)


def _report_on(page):
    assert page.status_code == 200
    return page.text.partition("<h1>")[2]


def assert_links_open_the_right_trials(run, client):
    """The page lists the trials that a figure names, and the figure is the same without any other trial."""
    data = results_of(run).data
    cells = linked_cells(data)
    # The last row of each column stands for the others.
    for place in {(table, column): (table, row, column) for table, row, column in cells}.values():
        cell = cells[place]
        wanted = dict(cell.trials)
        response = client.get(trials_address(run.project_id, {"run": run.pk, **wanted}))
        behind = [each for each in data.observations if is_wanted(each, wanted)]
        assert response.status_code == 200
        assert behind or cell.value in (None, 0), place
        if "against" not in wanted:
            assert response.context["page"].paginator.count == len(behind), place
        if "Holm" not in place[2] and "outcome" not in wanted:
            blanked = [
                each if is_wanted(each, wanted) else replace(each, outcome="", answer=None, score=None)
                for each in data.observations
            ]
            alone = linked_cells(replace(data, observations=blanked)).get(place)
            assert alone is None or alone.value == cell.value, place


def linked_cells(data):
    return {
        (table.key, tuple(cell.value for cell in row[:2] if isinstance(cell.value, str)), column): cell
        for section in report_of(compute_results(data))
        for table in section.tables
        for row in table.rows
        for column, cell in zip(table.columns, row, strict=True)
        if cell.trials is not None
    }


def is_wanted(trial, wanted):
    outcomes = {trial.outcome or "none", *["degraded"] * trial.degraded}
    tests = {
        "condition": lambda label: trial.condition in (label, wanted.get("against")),
        "against": lambda label: True,
        "subject": lambda subject: str(trial.item.subject) == str(subject),
        "tag": lambda tag: tag in trial.item.tags,
        "outcome": lambda outcome: outcome in outcomes,
    }
    return all(tests[name](value) for name, value in wanted.items())
