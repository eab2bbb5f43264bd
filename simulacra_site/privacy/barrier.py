"""The database's own refusal to take anything more about a person who has withdrawn.

Each write shares a lock on the people that it names, and withdrawal takes that lock alone. So a write is either in
before the erasure looks, or sees that they have withdrawn.
"""

from django.db import connection, transaction

from simulacra_site.llm.erasing import ERASED
from simulacra_site.llm.models import Block, Call, HeldVectors
from simulacra_site.privacy.holdings import Fate, fate_of
from simulacra_site.privacy.paths import Table, naming_fields, routes

NAME = "not_after_withdrawal"
REFUSAL = "a participant named here has withdrawn"

_BLANKING = " ".join(f"NEW.{field} := '{value}';" for field, value in ERASED.items())
_FUNCTIONS = f"""
CREATE OR REPLACE FUNCTION privacy_any_withdrawn(people uuid[]) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM interviews_participant WHERE id = ANY(people) FOR KEY SHARE;
    IF NOT FOUND THEN RETURN false; END IF;
    -- A statement of its own, to see a withdrawal that the lock waited for.
    RETURN EXISTS (SELECT FROM interviews_participant WHERE id = ANY(people) AND state = 'withdrawn');
END $$;

CREATE OR REPLACE FUNCTION privacy_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE people uuid[];
BEGIN
    EXECUTE 'SELECT array_agg(DISTINCT person) FROM added, unnest(' || TG_ARGV[0] || ') person' INTO people;
    IF privacy_any_withdrawn(people) THEN
        RAISE EXCEPTION USING ERRCODE = 'restrict_violation', MESSAGE = '{REFUSAL}';
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION privacy_blank_call() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF privacy_any_withdrawn(NEW.subjects) THEN {_BLANKING} END IF;
    RETURN NEW;
END $$;

CREATE OR REPLACE FUNCTION privacy_drop_row() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE WHEN NOT privacy_any_withdrawn(NEW.subjects) THEN NEW END;
END $$;

CREATE OR REPLACE FUNCTION privacy_stay_withdrawn() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    -- A new link is all that can still be given to them.
    IF to_jsonb(NEW) - 'link_serial' <> to_jsonb(OLD) - 'link_serial'
        AND current_setting('simulacra.erasing', true) IS DISTINCT FROM 'on' THEN
        RAISE EXCEPTION USING ERRCODE = 'restrict_violation', MESSAGE = '{REFUSAL}';
    END IF;
    RETURN NEW;
END $$;

CREATE OR REPLACE TRIGGER {NAME} BEFORE UPDATE ON interviews_participant
    FOR EACH ROW WHEN (OLD.state = 'withdrawn') EXECUTE FUNCTION privacy_stay_withdrawn();
"""
# A call that was in flight has been paid for, so its row is taken without its text.
_IN_THE_LEDGER: dict[Table, str] = {
    Call: "privacy_blank_call",
    Block: "privacy_drop_row",
    HeldVectors: "privacy_drop_row",
}


@transaction.atomic
def raise_barrier() -> None:
    """Rows that only hang from a person's rows need no trigger: their foreign keys refuse them."""
    present = set(connection.introspection.table_names())
    if "interviews_participant" not in present:
        return
    guarded = [
        table
        for table in routes()
        if naming_fields(table) and fate_of(table) != Fate.KEPT and table._meta.db_table in present
    ]
    with connection.cursor() as cursor:
        cursor.execute(_FUNCTIONS + "".join(map(_trigger, guarded)))


def _trigger(table: Table) -> str:
    start, name = f"CREATE OR REPLACE TRIGGER {NAME}", connection.ops.quote_name(table._meta.db_table)
    if table in _IN_THE_LEDGER:
        return f"{start} BEFORE INSERT ON {name} FOR EACH ROW EXECUTE FUNCTION {_IN_THE_LEDGER[table]}();"
    people = " || ".join(["ARRAY[]::uuid[]", *(f'added."{field.column}"' for field in naming_fields(table))])
    return (
        f"{start} AFTER INSERT ON {name} REFERENCING NEW TABLE AS added "
        f"FOR EACH STATEMENT EXECUTE FUNCTION privacy_refuse('{people}');"
    )
