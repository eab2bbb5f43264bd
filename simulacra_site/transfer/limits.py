"""How much an import may hold. docs/limits.md states the same figures."""

from simulacra_site.pages.sizes import MEGABYTE, MOST_UPLOAD_BYTES

# An upload, a zip, or what a git server sends.
MOST_ARCHIVE_BYTES = MOST_UPLOAD_BYTES
# Only files that a format uses are unpacked, and only into memory.
MOST_FILE_BYTES = 64 * MEGABYTE
MOST_BYTES_READ = 512 * MEGABYTE
MOST_FILES = 20_000
MOST_PATH_CHARACTERS = 500
MOST_GIT_SECONDS = 300
# How long an upload may wait for a worker.
MOST_UPLOAD_SECONDS = 3600

MOST_CHARACTERS = 2_000
MOST_CHARACTER_BYTES = 4 * MEGABYTE
MOST_NAME_CHARACTERS = 200
MOST_PARAGRAPHS = 5_000
MOST_MEMORIES = 2_500
MOST_QUESTIONS = 500
MOST_OPTIONS = 26

MOST_TRANSCRIPTS = 1_500
MOST_TRANSCRIPT_CHARACTERS = 2_000_000
MOST_SPEAKERS = 100


def megabytes(size: int) -> str:
    return f"{size / MEGABYTE:,.0f} MB"
