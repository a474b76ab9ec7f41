"""What the plugin needs in a container. The harness's Python is mounted into it, so any image will do."""

from collections.abc import Iterable

from mountproof.architectures import ARCHITECTURES
from mountproof.hosts import paths


def python_in_any_image(architecture: str) -> list[str]:
    """Return a command that uses the bundle's own C library, since an image may have another or none."""
    libraries = f"{paths.BUNDLE}/libc:{paths.BUNDLE}/lib"
    loader = f"{paths.BUNDLE}/libc/{ARCHITECTURES[architecture].loader}"
    return [loader, "--library-path", libraries, paths.PYTHON, "-IBXutf8"]


def shared_folders(lent: Iterable[str]) -> list[str]:
    """Return Docker's bind mounts for the harness's programs, the store, and the files that the user lends."""
    return [*(f"{path}:{path}:ro" for path in (paths.BUNDLE, paths.CODE, *lent)), f"{paths.STORE}:{paths.STORE}"]
