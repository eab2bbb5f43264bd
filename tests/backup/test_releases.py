import pytest
from django.utils.module_loading import import_string

from tests.backup.known import SAMPLES
from tests.backup.offered import offered


@pytest.mark.parametrize("backup", sorted(SAMPLES.glob("*.zip")), ids=lambda path: path.stem)
def test_all_that_a_release_offered_is_still_there(backup):
    gone = set(backup.with_suffix(".txt").read_text("utf-8").splitlines()) - offered()

    moved = {line for line in gone if line.startswith("class ") and import_string(line.removeprefix("class "))}

    assert sorted(gone - moved) == []
