"""Programs and data that some tests need. Without them those tests skip, except in CI."""

import os
import shutil
from pathlib import Path

import psutil
import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
TOOL_FOLDERS = [
    CHECKOUT / "node_modules/.bin",
    *(CHECKOUT / f".tools/{it}/bin" for it in ("kubo", "analysis", "actionlint")),
]


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"CI skips nothing, and lacks {what}")
    pytest.skip(f"needs {what}")


def require_tool(name):
    search = os.pathsep.join([*map(str, TOOL_FOLDERS), os.environ["PATH"]])
    origins = {"ipfs": "Kubo", "chromium": "Chromium", "firefox-esr": "Firefox", "actionlint": "conda-forge"}
    origin = origins.get(name, "Node and `npm install`")
    return shutil.which(name, path=search) or missing(f"{name} ({origin})")


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
