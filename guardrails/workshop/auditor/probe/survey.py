"""Says what the interpreter has installed, and which folders its editable installs point to."""

import sys
from importlib.util import find_spec
from pathlib import Path

from .wire import plan, tell

folders = [Path(entry) for entry in sys.path[1:] if Path(entry).is_dir()]
paths = [found for folder in folders for found in folder.glob("*.pth")]
lines = [line for path in paths for line in path.read_text(errors="replace").splitlines()]
tell(
    "survey",
    tools=[name for name in plan["tools"] if find_spec(name)],
    packages=sorted(found.name for folder in folders for found in folder.glob("*.dist-info")),
    editable=[line.strip() for line in lines if line.startswith("/")],
)
