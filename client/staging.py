"""What the next commit would hold. The caller reads it, as only a hook's own environment names its index."""

from __future__ import annotations

import os
import re

from ..protocol.git import git, git_bytes
from ..protocol.location import Location, locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def read_staging(location: Location) -> dict[str, Any]:
    root = location.root or location.cwd
    if (nearest := locate(location.cwd, nearest=True).root or root) == root:
        return _staged_in(root)
    # In a submodule, whose files the superproject's ledger knows and whose commits it does not.
    return {"staged": [f"{os.path.relpath(nearest, root)}/{file}" for file in _staged_in(nearest)["staged"]]}


def _staged_in(root: str) -> dict[str, Any]:
    folder = git(root, "rev-parse", "--absolute-git-dir", inherit=True)

    def read(name: str) -> str:
        try:
            with open(os.path.join(folder, name), errors="replace") as file:
                return file.read()
        except FileNotFoundError:
            return ""

    def differing(*commit: str) -> dict[str, list[str | None]]:
        """Each file's blob before and after."""
        options = ("--cached", "--raw", "--no-abbrev", "--no-renames", "--no-relative", "-z")
        fields = git_bytes(root, "diff", *options, *commit, "--", inherit=True).decode(errors="replace").split("\0")
        entries = zip(fields[:-1:2], fields[1::2], strict=True)
        return {path: [id if id.strip("0") else None for id in entry.split()[2:4]] for entry, path in entries}

    merging = read("MERGE_HEAD").split()
    copied = re.findall(r"^commit (\w+)", read("SQUASH_MSG"), re.MULTILINE) + read("CHERRY_PICK_HEAD").split()
    if os.path.isdir(os.path.join(folder, "rebase-merge")):
        copied += read("REBASE_HEAD").split()
    # A merge's own changes are those that none of its parents has.
    blobs = differing()
    staged = sorted(set(blobs).intersection(*map(differing, merging)))
    return {"staged": staged, "merging": merging, "copied": copied, "blobs": blobs}
