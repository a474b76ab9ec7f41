"""Our own code that runs on hosts, as a small layer named by its content."""

import hashlib
from importlib.util import find_spec
from pathlib import Path

from mountproof.errors import HarnessError
from mountproof.hosts import paths
from mountproof.hosts.bundle.layer import PYTHON_VERSION, Layer, cached_layer, precompile

_SHARED_MODULES = ("architectures.py", "mountinfo.py", "hosts/paths.py")
"""The modules of the harness that the programs in `inside` import."""


def code_layer() -> Layer:
    """Return the layer that hosts see at `paths.CODE`. `inside.command` gives the command lines of its programs."""
    files = _files()
    key = hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()[:16]

    def fill(folder: Path, scratch: Path) -> None:
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        precompile(folder, seen_at=paths.CODE)

    return cached_layer(f"code-py{PYTHON_VERSION}-{key}", fill)


def _files() -> dict[str, bytes]:
    hosts = Path(paths.__file__).parent
    plugin = find_spec("mountproof_plugin")
    if plugin is None or plugin.origin is None:
        raise HarnessError("the package mountproof_plugin is missing; install mountproof again")
    return {
        "__main__.py": b"from mountproof.hosts.inside import main\n\nmain()\n",
        "mountproof/__init__.py": b"",
        "mountproof/hosts/__init__.py": b"",
        **{f"mountproof/{name}": (hosts.parent / name).read_bytes() for name in _SHARED_MODULES},
        **_package(hosts / "inside", "mountproof/hosts/inside"),
        **_package(Path(plugin.origin).parent, "mountproof_plugin"),
    }


def _package(folder: Path, name: str) -> dict[str, bytes]:
    return {
        f"{name}/{path.relative_to(folder).as_posix()}": path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.parent.name != "__pycache__" and not path.name.startswith(".")
    }
