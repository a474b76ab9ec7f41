"""The bundle: the few files that a host needs out of conda-forge's packages. It holds no symbolic link.

bin/    python3, sh and a few of coreutils
lib/    their libraries, but for glibc
libc/   glibc, which a host with no Linux files of its own puts at /lib and /lib64
task/   a whole root for tasks
"""

from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatch
from pathlib import Path

from mountproof.architectures import ARCHITECTURES
from mountproof.errors import BadInput, HarnessError
from mountproof.hosts import paths
from mountproof.hosts.bundle import elf
from mountproof.hosts.bundle.layer import PYTHON_VERSION, Layer, cached_layer, precompile
from mountproof.releases.rattler_process import call_in_subprocess

_REVISION = 2
"""This number is part of the cached folder's name. Raise it whenever the bundle gains or loses a file, because other
releases of mountproof may share the cache."""

_TIMEOUT = 900

# Agents run only `df`, as long as their configuration names their address and their link.
_HOST_TOOLS = ("cat", "df", "env", "ls", "mkdir", "rm", "sleep")
_TASK_TOOLS = ("cat", "ls", "sleep")

# Nomad's builds link to these libraries, or glibc opens them by itself.
_GLIBC = ("libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "libresolv.so.2", "librt.so.1", "libutil.so.1")

_UNUSED_FOLDERS = "config-* curses dbm distutils ensurepip idlelib lib2to3 pydoc_data sqlite3 test tkinter turtledemo"
_UNUSED_EXTENSIONS = "_codecs_* _crypt* _curses* _dbm* _sqlite3* *_test* _tkinter* _xx* nis* readline* xx*"
_UNUSED_PYTHON = (
    "*__pycache__/*",
    *(f"{name}/*" for name in _UNUSED_FOLDERS.split()),
    *(f"lib-dynload/{name}" for name in _UNUSED_EXTENSIONS.split()),
)

_PASSWD = "root:x:0:0:root:/:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/sh\n"
_GROUP = "root:x:0:\nnogroup:x:65534:\n"


def runtime_layer(architecture: str, say: Callable[[str], None]) -> Layer:
    """Return the layer that hosts of that architecture see at `paths.BUNDLE`. The first call downloads it."""
    if architecture not in ARCHITECTURES:
        raise BadInput(f"hosts can't be {architecture!r}; choose from {', '.join(ARCHITECTURES)}")

    def fill(folder: Path, scratch: Path) -> None:
        say(f"fetching the hosts' programs for {architecture} from conda-forge (only this once)")
        _assemble(_fetch_packages(ARCHITECTURES[architecture].conda_platform, scratch), folder)

    return cached_layer(f"bundle-{architecture}-py{PYTHON_VERSION}-{_REVISION}", fill)


def _fetch_packages(platform: str, folder: Path) -> list[Path]:
    try:
        names = call_in_subprocess("mountproof.hosts.bundle.packages", platform, str(folder), timeout=_TIMEOUT)
    except HarnessError as error:
        raise HarnessError(f"could not get the hosts' programs for {platform} from conda-forge: {error}") from None
    return [folder / name for name in names]


def _assemble(packages: list[Path], bundle: Path) -> None:
    programs = _by_name(packages, "bin/*")
    libraries = _by_name(packages, "lib/*.so*")
    glibc = _by_name(packages, "*/sysroot/lib*/*.so*")
    programs |= {"sh": programs["bash"], "python3": programs[f"python{PYTHON_VERSION}"]}

    for name in ("python3", "sh", *_HOST_TOOLS):
        _copy(programs[name], bundle / "bin" / name)
    _copy_python(packages, bundle / "lib" / f"python{PYTHON_VERSION}")
    users = [*(bundle / "bin").iterdir(), *(bundle / "lib").rglob("*.so"), *(glibc[name] for name in _GLIBC)]
    for name in _linked(users, libraries | glibc).union(_GLIBC):
        _copy((libraries | glibc)[name], bundle / ("libc" if name in glibc else "lib") / name)
    _make_task_root(bundle / "task", programs, libraries | glibc)
    precompile(bundle, seen_at=paths.BUNDLE)


def _copy_python(packages: list[Path], library: Path) -> None:
    for package in packages:
        for source, target in (
            (package / "lib" / library.name, library),
            (package / "site-packages", library / "site-packages"),  # Where a noarch package keeps its modules.
        ):
            for path in source.rglob("*"):
                name = path.relative_to(source).as_posix()
                if path.is_file() and not any(fnmatch(name, pattern) for pattern in _UNUSED_PYTHON):
                    _copy(path, target / name)
    (library / "site-packages" / "mountproof.pth").write_text(f"{paths.CODE}\n")


def _make_task_root(root: Path, programs: Mapping[str, Path], libraries: Mapping[str, Path]) -> None:
    for folder in paths.TASK_ROOT_FOLDERS:
        (root / folder).mkdir(parents=True)
    for name in ("sh", *_TASK_TOOLS):
        _copy(programs[name], root / "bin" / name)
    loader = Path(elf.loader(programs["sh"].read_bytes()) or "")
    _copy(libraries[loader.name], root / loader.relative_to("/"))
    for name in _linked((root / "bin").iterdir(), libraries) - {loader.name}:
        _copy(libraries[name], root / "lib64" / name)
    (root / "etc" / "passwd").write_text(_PASSWD)
    (root / "etc" / "group").write_text(_GROUP)


def _by_name(packages: list[Path], pattern: str) -> dict[str, Path]:
    return {path.name: path for package in packages for path in package.glob(pattern) if path.is_file()}


def _linked(users: Iterable[Path], libraries: Mapping[str, Path]) -> set[str]:
    """Return the libraries that these files need, directly or through another library."""
    found: set[str] = set()
    waiting = list(users)
    while waiting:
        user = waiting.pop()
        for name in set(elf.needed(user.read_bytes())) - found:
            if name not in libraries:
                raise HarnessError(f"conda-forge's {user.name} needs {name}, which none of its packages has")
            found.add(name)
            waiting.append(libraries[name])
    return found


def _copy(source: Path, target: Path) -> None:
    content = source.read_bytes()
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(elf.stripped(content) if elf.is_elf(content) else content)
    target.chmod(0o755 if elf.is_elf(content) else 0o644)
