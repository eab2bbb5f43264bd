"""What stored records have in common: random ids, subjects, and history that cannot be rewritten."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.db import connection, models, transaction
from django.utils import timezone


class Record(models.Model):
    """A random id says nothing of order or number, so it is safe in any address."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True


class AboutSubjects(models.Model):
    """Carries the opaque ids of the characters or people it is about, so that erasure can find it."""

    subjects = ArrayField(models.UUIDField(), default=list, blank=True)

    class Meta:
        abstract = True


def append_only(*fields: str) -> pgtrigger.Trigger:
    """Refuse to delete a row or to change it (given `fields`, only to change those), except while erasing."""
    changed = " OR ".join(f'OLD."{field}" IS DISTINCT FROM NEW."{field}"' for field in fields) or "TRUE"
    return pgtrigger.Trigger(
        name="append_only",
        when=pgtrigger.Before,
        operation=pgtrigger.Update | pgtrigger.Delete,
        func=f"""
            IF current_setting('simulacra.erasing', true) IS DISTINCT FROM 'on' AND (TG_OP = 'DELETE' OR {changed}) THEN
                RAISE EXCEPTION USING ERRCODE = 'restrict_violation', MESSAGE = TG_TABLE_NAME || ' is append-only';
            END IF;
            RETURN COALESCE(NEW, OLD);
        """,
    )


@contextmanager
def erasing() -> Iterator[None]:
    """A transaction in which `append_only` gives way."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT current_setting('simulacra.erasing', true)")
        [before] = cursor.fetchone()
        cursor.execute("SET LOCAL simulacra.erasing = 'on'")
        # Were this unset, pgtrigger would catch an error for each row, and PostgreSQL would each time go through all
        # the checks that wait for the commit. The time would grow with the square of the rows.
        cursor.execute("SET LOCAL pgtrigger.ignore = '{}'")
        yield
        # The setting would otherwise last to the end of an enclosing transaction.
        cursor.execute("SELECT set_config('simulacra.erasing', %s, true)", [before or ""])
