"""Gives readers files far past their limits, under a cap on memory and processor time, and prints each refusal."""

import json
import resource
import sys
import tempfile
import zipfile
from io import BytesIO
from pathlib import Path

import django
import psutil

SPARE_BYTES, SECONDS = 400_000_000, 30
MEGABYTE = 2**20


def bomb(name, megabytes):
    file = BytesIO()
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(name, "w") as member,
    ):
        for _ in range(megabytes):
            member.write(b" " * MEGABYTE)
    return file.getvalue()


def zip_of(names):
    file = BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in names:
            archive.writestr(name, "")
    return file.getvalue()


def main():
    django.setup()
    from simulacra_site.errors import UserError
    from simulacra_site.tables.reader import read_table
    from simulacra_site.transfer.formats import read_source
    from simulacra_site.transfer.sources import opened_upload
    from tests.input.readers import imported, pools, read_file, read_invitees

    def uploaded(data, name):
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(data)
            with opened_upload(Path(file.name), name) as source:
                return read_source(source)

    large = bomb("hobbies.txt", 450)
    cases = {
        "bomb.zip": (uploaded, lambda: large),
        "bomb.xlsx": (read_table, lambda: large),
        "bomb.docx": (imported, lambda: large),
        "pools.zip": (pools, lambda: large),
        "many.zip": (uploaded, lambda: zip_of(f"{n}.txt" for n in range(20_001))),
        "outside.zip": (uploaded, lambda: zip_of(["../up.txt"])),
        "path.zip": (uploaded, lambda: zip_of(["a/" * 300 + "b.txt"])),
        "deep.jsonl": (imported, lambda: b'{"simulacra-character":' * 100_000),
        "deep.json": (pools, lambda: b"[" * 65 + b"]" * 65),
        "deep.qsf": (read_file, lambda: b'{"SurveyElements":' + b"[" * 64 + b"]" * 64 + b"}"),
        "bytes.csv": (read_table, lambda: b"a,b\n" * 12_500_001),
        "rows.csv": (read_table, lambda: b"a,b\n" * 12_000_000),
        "cells.csv": (read_table, lambda: (b"a," * 999 + b"a\n") * 20_000),
        "people.csv": (read_invitees, lambda: b"code\n" + b"".join(b"p%d\n" % n for n in range(20_001))),
        "long.srt": (imported, lambda: b"Ann: yes\nBo: no\n" * 200_000),
    }
    size = psutil.Process().memory_info().vms + SPARE_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (size, size))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    for name, (read, make) in cases.items():
        began = resource.getrusage(resource.RUSAGE_SELF).ru_utime
        try:
            read(make(), name)
            said = "It was read."
        except UserError as refusal:
            said = str(refusal)
        except MemoryError:
            said = "It ran out of memory."
        print(json.dumps([name, said]), flush=True)
        print(f"{name}: {resource.getrusage(resource.RUSAGE_SELF).ru_utime - began:.2f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
