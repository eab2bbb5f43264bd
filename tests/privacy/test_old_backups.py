import os
import zipfile
from datetime import timedelta
from types import SimpleNamespace

from django.utils import timezone

from simulacra_site.local.doctor.files import old_backups
from simulacra_site.privacy.register import as_lines, entries_in, register
from simulacra_site.privacy.withdrawal import reapply_withdrawals


def test_the_doctor_names_only_backups_that_still_hold_someone_who_withdrew(person, tmp_path):
    withdrew_at = timezone.now() - timedelta(days=5)
    register({person.pk: withdrew_at})
    reapply_withdrawals()
    for name, days_after, knows in [
        ("earlier", -1, False),
        ("knew", 1, True),
        ("did-not", 1, False),
        ("new", 6, False),
    ]:
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as backup:
            backup.writestr("withdrawn.txt", as_lines({person.pk: withdrew_at} if knows else {}))
        os.utime(tmp_path / f"{name}.zip", (0, (withdrew_at + timedelta(days=days_after)).timestamp()))

    [finding] = old_backups(SimpleNamespace(backups=tmp_path))

    assert "then delete did-not.zip, earlier.zip." in str(finding)


def test_registers_pasted_together_give_the_earliest_time(person):
    first = timezone.now()
    text = as_lines({person.pk: first + timedelta(days=1)}) + as_lines({person.pk: first}) + as_lines({person.pk: None})

    assert entries_in(text.encode("utf-16")) == {person.pk: first}
    assert entries_in(f"{person.pk} 2026-13-45T00:00:00+00:00".encode()) == {person.pk: None}
