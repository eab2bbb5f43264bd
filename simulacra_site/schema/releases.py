"""Which release last updated a database, and with which secret key. Reads databases of any release."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from importlib.metadata import version

from django.db import Error, connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils.crypto import salted_hmac

from simulacra_site.errors import UserError

# Any number will do, so long as no other advisory lock has it.
SCHEMA_LOCK = 0x53494D554C41
OTHER_KEY = (
    "The secret key is not the one that this database was used with, so stored API keys and the links that people "
    "hold do not work. Check SIMULACRA_HOME and SIMULACRA_SECRET_KEY. "
    "If the old key is lost, or was changed on purpose, run `simulacra migrate --new-key`."
)

Migration = tuple[str, str]


@dataclass(frozen=True)
class Label:
    """Kept as the comment on Django's table of migrations, where no migration can move it."""

    release: str = ""
    key_digest: str = ""

    @classmethod
    def read(cls) -> "Label":
        with connection.cursor() as cursor:
            cursor.execute("SELECT obj_description(to_regclass('django_migrations'), 'pg_class')")
            [comment] = cursor.fetchone()
        try:
            found = json.loads(comment)
            return cls(found["release"], found["key_digest"])
        except (TypeError, ValueError, KeyError):
            return cls()

    def write(self) -> None:
        with connection.cursor() as cursor:
            cursor.execute("COMMENT ON TABLE django_migrations IS %s", [json.dumps(asdict(self))])

    @property
    def has_other_key(self) -> bool:
        return self.key_digest not in ("", key_digest())


def this_release() -> str:
    return version("simulacra")


def key_digest(key: str | None = None) -> str:
    return salted_hmac("simulacra.label", "", secret=key, algorithm="sha256").hexdigest()[:16]


def applied_migrations() -> set[Migration]:
    return set(MigrationRecorder(connection).applied_migrations())


def pending_migrations() -> set[Migration]:
    loader = MigrationLoader(connection)
    return set(loader.graph.nodes) - set(loader.applied_migrations)


def refuse_newer(migrations: Iterable[Migration], *, what: str, release: str, advice: str) -> None:
    on_disk = MigrationLoader(None).disk_migrations
    known = {*on_disk, *(replaced for migration in on_disk.values() for replaced in migration.replaces)}
    if unknown := sorted(set(migrations) - known):
        named = f" ({release})" if release not in ("", this_release()) else ""
        raise UserError(
            f"{what} is from a newer Simulacra{named} than this one ({this_release()}), which does not know its "
            f"migration {'.'.join(unknown[0])}. Nothing was changed. {advice}"
        )


def refuse_newer_database() -> None:
    advice = "Upgrade Simulacra. To go back instead, use `simulacra restore --replace` with a file from backups/."
    refuse_newer(applied_migrations(), what="This workspace", release=Label.read().release, advice=advice)


@contextmanager
def schema_locked() -> Iterator[None]:
    """A lock in the database, since hosts that share one share no files."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [SCHEMA_LOCK])
    try:
        yield
    finally:
        # A connection that has broken holds no lock.
        with suppress(Error), connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [SCHEMA_LOCK])
