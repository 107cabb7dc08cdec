"""Writing a secret to disk: private, durable, whole or not at all, and never over another."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path


def write_secret(path: Path, content: bytes) -> bytes:
    """Create `path` unless it exists, and return what it holds. Of two racers, the first wins."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
            if os.geteuid() == 0:  # or after one `sudo` the server could not read its own secret
                owner = path.parent.stat()
                os.fchown(draft.fileno(), owner.st_uid, owner.st_gid)
            draft.write(content)
            draft.flush()
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                os.link(draft.name, path)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    return path.read_bytes()
