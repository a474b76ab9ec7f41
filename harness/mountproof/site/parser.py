"""Has Nomad itself parse a site's files. No cluster is asked."""

import json
import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from mountproof.errors import BadInput, MountproofError
from mountproof.scenario.document import read_text
from mountproof.site.complaints import complaint
from mountproof.site.found import Json
from mountproof.site.parsing_agent import Parse, parsing_agent
from mountproof.site.pruning import declared_variables, pruned

_TIMEOUT = 60
_FEW = 20
_PRINT_JOB = ("job", "run", "-output")
_ABOUT_VALUES = re.compile(r"Unset variable|function call|function argument|Invalid value for (cmd |default )?variable")
"""Nomad has read the file, and can't work out a value that depends on this machine or on the command line."""
_UNSET = re.compile(r'Unset variable "([^"]+)"')


class _Refused(Exception):
    """Nomad's command failed with this output."""


class Unreadable(BadInput):
    def __init__(self, path: Path, line: int, cause: str) -> None:
        super().__init__(f"{path}:{line}: Nomad can't parse this: {cause}")
        self.line, self.cause = line, cause


class Parser:
    """Every method raises `BadInput`, with the file and the line, for a file that Nomad refuses."""

    def __init__(
        self, binary: Path, older: Callable[[], Path], variables: Mapping[str, str], variable_files: Sequence[Path]
    ) -> None:
        """`older` gives a binary that still reads HCL 1."""
        self._binary, self._older, self._variables = binary, older, variables
        self._variable_files = {path: read_text(path) for path in variable_files}
        self._environment = {name: value for name, value in os.environ.items() if name.startswith("NOMAD_VAR_")}
        self.used_variables: set[str] = set()
        self.read_as_hcl_1: set[Path] = set()
        self._quickly: Parse = lambda text: None

    @contextmanager
    def expecting(self, hcl_jobs: int) -> Iterator[None]:
        with parsing_agent(self._binary) if hcl_jobs > _FEW else nullcontext(self._quickly) as self._quickly:
            yield

    def json_job(self, path: Path, text: str) -> Json:
        try:
            job = self._job(self._binary, ["-json"], path, text)
        except _Refused as error:
            raise self._explained(path, text, str(error)) from None
        for key in _lists_with_null(job):
            line, _ = complaint(text, key)
            raise BadInput(f"{path}:{line}: `{key}` has an entry that is null, which no server would accept")
        return job

    def hcl_job(self, path: Path, text: str) -> Json:
        try:
            return self._hcl2_job(path, text)
        except _Refused as error:
            output = str(error)
        if _ABOUT_VALUES.search(output):
            try:
                return self._hcl2_job(path, pruned(text))
            except _Refused as error:
                output = str(error)
        elif not declared_variables(text):
            with suppress(_Refused, MountproofError):  # The file's fault as HCL 2 is then the one to report.
                job = self._job(self._older(), ["-hcl1"], path, text)
                self.read_as_hcl_1.add(path)
                return job
        if unset := _UNSET.findall(output):
            lines = declared_variables(text)
            advice = "has no value; give one with --var or --var-file"
            raise BadInput("\n".join(f"{path}:{lines.get(name, 1)}: the variable `{name}` {advice}" for name in unset))
        raise self._explained(path, text, output)

    def volume(self, path: Path, text: str, *, is_host: bool = False) -> Json:
        """No command prints a volume as it was parsed, so it is sent to a server that only takes note."""
        with _listener() as (address, bodies):
            try:
                _run(
                    self._binary,
                    ["volume", "create" if is_host else "register", "-"],
                    text,
                    env={"NOMAD_ADDR": address},
                )
            except _Refused as error:
                if not bodies:
                    raise self._explained(path, text, str(error)) from None
        body = json.loads(bodies[0])
        return dict(body["Volume"] if is_host else body["Volumes"][0])

    def check_agent(self, path: Path, text: str) -> None:
        """A file need only load, since it may be one part of a configuration and name files of another machine."""
        with tempfile.TemporaryDirectory(prefix="mountproof-") as folder:
            copy = Path(folder, "agent.hcl")
            copy.write_text(text, encoding="utf-8")
            try:
                _run(self._binary, ["config", "validate", str(copy)], "")
            except _Refused as error:
                if "Error loading" in str(error):
                    raise self._explained(path, text, str(error).replace(f"HCL file {copy}", "it")) from None

    def check_job(self, path: Path, text: str, *, is_json: bool) -> None:
        """Validate a job as a server would. A variable with no value gets one that passes for text or a number."""
        command = ["job", "validate"]
        try:
            try:
                self._with_variables(command, path, text, is_json=is_json)
            except _Refused as error:
                if not (unset := _UNSET.findall(str(error))):
                    raise
                self._with_variables([*command, *(f"-var={name}=1" for name in unset)], path, text)
        except _Refused as error:
            raise self._explained(path, text, str(error)) from None

    def _hcl2_job(self, path: Path, text: str) -> Json:
        has_values = bool(self._variables or self._variable_files or self._environment)
        if not (has_values and declared_variables(text)) and (job := self._quickly(text)):
            return job
        return dict(json.loads(self._with_variables(_PRINT_JOB, path, text))["Job"])

    def _with_variables(self, command: Sequence[str], path: Path, text: str, *, is_json: bool = False) -> str:
        given = {name: self._variables[name] for name in declared_variables(text) if name in self._variables}
        self.used_variables |= given.keys()
        with tempfile.TemporaryDirectory(prefix="mountproof-") as folder:
            copies = {
                Path(folder, f"{index}{'.json' if each.suffix.lower() == '.json' else '.hcl'}"): each
                for index, each in enumerate(self._variable_files)
            }
            for copy, original in copies.items():
                copy.write_text(self._variable_files[original], encoding="utf-8")
            flags = [*(f"-var-file={copy}" for copy in copies), *(f"-var={key}={each}" for key, each in given.items())]
            flags = ["-json"] if is_json else ["-hcl2-strict=false", *flags]
            # `job validate` asks an agent if it finds one, so it is given the address of none.
            env = self._environment | {"NOMAD_ADDR": f"unix://{folder}/none"}
            try:
                return _run(self._binary, [*command, *flags, "-"], text, env=env, folder=path.parent)
            except _Refused as error:
                for copy, original in copies.items():
                    if str(copy) in str(error):
                        raise self._explained(original, self._variable_files[original], str(error)) from None
                raise

    def _job(self, binary: Path, flags: Sequence[str], path: Path, text: str) -> Json:
        return dict(json.loads(_run(binary, [*_PRINT_JOB, *flags, "-"], text, folder=path.parent))["Job"])

    def _explained(self, path: Path, text: str, output: str) -> Unreadable:
        others = [*self._variables.values(), *self._environment.values(), *self._variable_files.values()]
        return Unreadable(path, *complaint(text, output, others))


def _lists_with_null(value: object, key: str = "") -> Iterator[str]:
    """Nomad's parser lets these through."""
    entries = (
        value.items() if isinstance(value, dict) else [(key, each) for each in value] if isinstance(value, list) else ()
    )
    for name, each in entries:
        if each is None and (key == "Volumes" or isinstance(value, list)):
            yield key
        elif name != "Config":
            yield from _lists_with_null(each, name)


def _run(
    binary: Path,
    arguments: Sequence[str],
    text: str,
    *,
    env: Mapping[str, str] | None = None,
    folder: Path | None = None,
) -> str:
    try:
        done = subprocess.run(
            [binary.absolute(), *arguments],
            input=text,
            env={"NOMAD_CLI_NO_COLOR": "1", "GOGC": "off", "GOMEMLIMIT": "256MiB", **(env or {})},
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise _Refused(f"it had not finished after {_TIMEOUT} s") from None
    if done.returncode:
        raise _Refused(done.stderr or done.stdout)
    return done.stdout


@contextmanager
def _listener() -> Iterator[tuple[str, list[bytes]]]:
    bodies: list[bytes] = []

    class Handler(BaseHTTPRequestHandler):
        def do_PUT(self) -> None:
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_error(400)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", bodies
        finally:
            server.shutdown()
