"""Looking into a backup, and making one that differs."""

import json
import zipfile


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rows_of(path):
    return {name: sorted(rows.splitlines()) for name, rows in members_of(path).items() if name.startswith("tables/")}


def edited(path, target, edit):
    """`edit` changes the members and the manifest in place."""
    members = members_of(path)
    manifest = json.loads(members.pop("manifest.json"))
    edit(members, manifest)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in {**members, "manifest.json": json.dumps(manifest)}.items():
            archive.writestr(name, content)
    return target
