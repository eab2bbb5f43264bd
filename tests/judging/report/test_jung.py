import zlib

import pytest

from experiments.instruments.jung_scores import latest_jung_totals
from experiments.launching import launch
from experiments.plans import plan_run
from judging.report.loading import load_study
from judging.studies import close_study, unblind_study
from simulacra_site.errors import UserError
from simulacra_site.llm.defaults import default_chat_model
from tests.factories import finish_jobs, make_version
from tests.fake_model import prompt_of, schema_of
from tests.judging.building import finish, make_run, make_study, unblind
from tests.judging.report.reading import address, report, rows


def test_the_report_takes_the_jung_test_of_the_same_simulacrum_once_unblinded(project, researcher, fake_model, staff):
    def yes_or_no(request):
        if schema := schema_of(request):
            [(name, answer)] = schema["properties"].items()
            return {name: answer["enum"][zlib.crc32(prompt_of(request).encode()) % 2]}
        return None

    def run_of(instrument, **options):
        plan = plan_run(project=project, instrument=instrument, versions=[version], methods=["prompt"], options=options)
        run = launch(plan, started_by=researcher)
        finish_jobs()
        return run

    fake_model.reply, version = yes_or_no, make_version(project)
    study = make_study(run_of("scenarios", scenarios=1))
    on_another_model = make_study(make_run(researcher, versions=[version], methods=["prompt"], scenarios=1))
    run_of("jung", items_per_cell=1)
    finish(study)
    close_study(study=study, by=researcher)
    with pytest.raises(UserError, match="until you close and unblind"):
        load_study(study)

    unblind_study(study=study, by=researcher)
    unblind(on_another_model)

    tau, _ = latest_jung_totals(project, [version.pk], model_id=default_chat_model().pk)[version.pk, "prompt"]
    assert rows(report(study), "jung-means")[0] == ["prompt", pytest.approx(100 * tau), 50]
    assert "Each point is one character" in staff.get(address(study)).text
    assert load_study(on_another_model).jung == []
