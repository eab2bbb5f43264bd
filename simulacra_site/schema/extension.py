"""pgvector, which only a superuser may add to a database."""

from django.db import DatabaseError, connection

from simulacra_site.errors import UserError

HOW_TO_ADD = "Have its administrator install pgvector and run `CREATE EXTENSION vector` in this database as a superuser"


def enable_pgvector() -> None:
    try:
        with connection.cursor() as cursor:
            cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except DatabaseError as error:
        reason = str(error).splitlines()[0].rstrip(".")
        raise UserError(f"The database needs pgvector: {reason}. {HOW_TO_ADD}, then try again.") from error
