"""Builds the hosts' image, which is the bundle alone or on the user's own base. No registry or builder is needed."""

import hashlib
import tarfile
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from docker.errors import APIError, NotFound

from mountproof.errors import BadInput, HarnessError
from mountproof.hosts import paths
from mountproof.hosts.bundle.layer import Layer
from mountproof.hosts.docker.engine import Engine
from mountproof.hosts.docker.leftovers import IMAGE, OWNER, RUN, SENTINEL, remove_container, sentinel_labels

_REPOSITORY = "mountproof-node"
_REVISION = 1
"""This number is part of the tag. Raise it when the image's content should change."""

_FOLDERS = {"/tmp": 0o1777, "/var/tmp": 0o1777, "/root": 0o700}


def find_base(engine: Engine, name: str, say: Callable[[str], None]) -> str:
    """Return the ID of the user's image, which is pulled only if the engine lacks it."""
    with engine.errors_while_asked_to(f"find the image {name}"):
        try:
            try:
                found = engine.images.get(name).attrs
            except NotFound:
                say(f"pulling {name}")
                engine.api.pull(name)
                found = engine.images.get(name).attrs
        except APIError as error:
            raise BadInput(
                f"--image {name}: the Docker engine neither has it nor could pull it ({error.explanation}). "
                "Check the name, or put it there with `docker pull` or `docker load`"
            ) from error
    if found["Architecture"] != engine.architecture:
        raise BadInput(
            f"--image {name} is for {found['Architecture']}, and the Docker engine runs on {engine.architecture}. "
            f"Pull it with `--platform linux/{engine.architecture}`"
        )
    return str(found["Id"])


def node_image(engine: Engine, bundle: Layer, base: str | None, say: Callable[[str], None]) -> str:
    """Return the name of the hosts' image, and build the image if the engine does not have it yet."""
    tag = hashlib.sha256(f"{_REVISION} {bundle.digest} {base}".encode()).hexdigest()[:16]
    name, api = f"{_REPOSITORY}:{tag}", engine.api
    with engine.errors_while_asked_to("build the node image"):
        with suppress(NotFound):
            engine.images.get(name)
            return name
        say(f"building the image {name} (only this once)")
        if base is None:
            with archive({paths.BUNDLE: bundle.folder, **_system(bundle.folder)}, _FOLDERS) as tar:
                answer = api.import_image_from_data(tar.read(), _REPOSITORY, tag, changes=[f"LABEL {IMAGE}={tag}"])
            if '"error"' in answer:  # The status was sent before the work was done.
                raise HarnessError(f"the Docker engine could not build the node image: {answer.strip()}")
        else:
            with archive({paths.BUNDLE: bundle.folder}) as tar:
                _build_on(engine, base, tar, tag)
    return name


def _system(bundle: Path) -> dict[str, Path]:
    """Return the few files that an empty image needs to run Linux programs."""
    libc, task = bundle / "libc", bundle / "task"
    return {"/lib": libc, "/lib64": libc, "/etc": task / "etc", "/bin/sh": bundle / "bin/sh"}


def _build_on(engine: Engine, base: str, tar: IO[bytes], tag: str) -> None:
    api = engine.api
    # The draft is labelled as a sentinel that has not started, so a sweep removes it only if we are killed.
    labels = sentinel_labels(f"image-{tag}")
    draft = api.create_container(base, entrypoint=[paths.PYTHON], labels=labels, use_config_proxy=False)["Id"]
    try:
        api.put_archive(draft, "/", tar)
        # The image takes over the draft's labels. With no run in them, a user's own container of it is never swept.
        api.commit(draft, _REPOSITORY, tag, conf={"Labels": {IMAGE: tag, RUN: "", SENTINEL: "", OWNER: ""}})
    finally:
        remove_container(engine, draft)


@contextmanager
def archive(content: Mapping[str, Path], folders: Mapping[str, int] | None = None) -> Iterator[IO[bytes]]:
    """Make a tar, owned by root, of `content` under the given names and of the empty `folders` with their modes."""

    def as_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        member.mode = 0o755 if member.mode & 0o100 else 0o644
        return member

    parents = {str(parent): 0o755 for name in (*content, *(folders or ())) for parent in Path(name).parents[:-1]}
    with tempfile.TemporaryFile() as file:
        with tarfile.open(fileobj=file, mode="w", dereference=True) as tar:
            for name, mode in sorted({**parents, **(folders or {})}.items()):
                member = tarfile.TarInfo(name.lstrip("/"))
                member.type, member.mode = tarfile.DIRTYPE, mode
                tar.addfile(member)
            for name, source in content.items():
                tar.add(source, name, filter=as_root)
        file.seek(0)
        yield file
