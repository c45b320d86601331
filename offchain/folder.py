"""Bodies as plain files, each named by the hex of its SHA-256."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..protocol.errors import Failure
from ..protocol.files import sync_folder, write_durably
from ..protocol.limits import BODY_BYTES
from .store import EMPTY, PREFIX, BodyMissing, BodyUnavailable, checked, digest, hex_of, require_storable


class FolderStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def put(self, content: bytes) -> str:
        require_storable(content)
        name = digest(content)
        if not content:
            return name
        try:
            if self.holds(name):
                sync_folder(self.folder)  # whoever wrote it may not have got this far
            else:
                self._write(self.folder / hex_of(name), content)
        except OSError as error:
            raise Failure(f"cannot store a body in {self.folder}: {error.strerror}", code="disk") from error
        return name

    def get(self, digest: str) -> bytes:
        if digest == EMPTY:
            return b""
        try:
            with open(os.path.join(self.folder, hex_of(digest)), "rb") as file:
                size_bytes = min(os.fstat(file.fileno()).st_size, BODY_BYTES + 1)  # `read` allocates all that it may
                return checked(file.read(size_bytes), digest, str(self.folder))
        except FileNotFoundError:
            raise BodyMissing(f"the body {digest} is missing from {self.folder}", digest=digest) from None
        except OSError as error:
            raise Failure(f"cannot read {digest} in {self.folder}: {error.strerror}", code="disk") from error

    def digests(self) -> Iterator[str]:
        """The digest that each file claims, in order. `get` checks it."""
        return (PREFIX + path.name for path in sorted(self.folder.glob("[0-9a-f]" * 64)))

    def holds(self, digest: str) -> bool:
        try:
            self.get(digest)
        except BodyUnavailable:
            return False
        return True

    def _write(self, path: Path, content: bytes) -> None:
        if not self.folder.is_dir():
            self.folder.mkdir(parents=True, exist_ok=True)
            sync_folder(self.folder.parent)
        write_durably(path, content)
