"""Fuzzes each of our parsers with atheris, which is no dependency of ours: install it first.

    python -m tests.fuzz OUT [--seconds N] [PARSER...]

A parser may refuse its input only with the error that its callers show to a person. Any other exception is a crash,
and the first input for each is saved in OUT.
"""

import argparse
import contextlib
import copy
import functools
import itertools
import json
import multiprocessing
import os
import re
import sys
import time
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["mountproof"], enable_loader_override=False):
    from mountproof.checks.expectation import assertions as globs
    from mountproof.errors import BadInput, HarnessError
    from mountproof.history.mount_tables import parse_mounts
    from mountproof.hosts.bundle import elf
    from mountproof.hosts.inside import wire
    from mountproof.hosts.ssh.inventory import load_inventory
    from mountproof.plan.model import Plan
    from mountproof.plan.planner import format_plan, make_plan
    from mountproof.report import terminal
    from mountproof.results.case import result_of
    from mountproof.results.run import read_results
    from mountproof.results.saved import judge_case
    from mountproof.scenario import fields, ranges
    from mountproof.scenario.document import Document
    from mountproof.scenario.load import catalogue, load_scenario, scenario_from
    from mountproof.scenario.profile import load_profile
    from mountproof.scenario.setup import Volume
    from mountproof.scenario.templates import fill
    from tests.histories import collision

TESTS = Path(__file__).resolve().parent
ODD = [None, True, 0, -1, 2**63, 1.5, 1e308, "", " ", "x", "/", "..", "\0", "\ud800", "é", "{{", "1.8", "client-9"]
ODD += [[], {}, [[]], [None], {"": None}]
PARSERS = {}


def parser(*seeds):
    def register(function):
        PARSERS[function.__name__] = function, [each.encode() if isinstance(each, str) else each for each in seeds]
        return function

    return register


def saved(name, data):
    Path(name).write_bytes(data)
    return Path(name)


def text(data):
    return data.decode(errors="replace")


def places(value):
    for key, each in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(each, dict | list):
            yield from places(each)


def reshaped(originals, data):
    """One of them with a few values changed. Changed bytes seldom get past the syntax, to what reads the values."""
    choices = atheris.FuzzedDataProvider(data)
    value = json.loads(choices.PickValueInList(originals))
    found = list(places(value))
    for _ in range(choices.ConsumeIntInRange(1, 3)):
        (within, key), (other, at) = choices.PickValueInList(found), choices.PickValueInList(found)
        with contextlib.suppress(LookupError):
            if (how := choices.ConsumeIntInRange(0, 3)) == 0:
                del within[key]
            else:
                within[key] = copy.deepcopy(other[at] if how == 1 else choices.PickValueInList(ODD))
    return value


def planned(scenario):
    plan = make_plan(scenario, "upgrade", ["1.7.7", "1.9.7"], "client-first" if scenario.is_upgrade else None)
    assert format_plan(Plan.model_validate_json(plan.model_dump_json())) == format_plan(plan)


@parser(*(path.read_bytes() for path in catalogue().values()))
def scenario_bytes(data):
    with contextlib.suppress(BadInput):
        planned(load_scenario(saved("case.yaml", data)))


@functools.cache
def scenarios():
    return [json.dumps(Document.read(path).data) for path in catalogue().values()]


@parser(bytes(range(32)))
def scenario_values(data):
    with contextlib.suppress(BadInput):
        planned(scenario_from(Document(json.dumps(reshaped(scenarios(), data)), "case.yaml"), name="case"))


@parser('{{ a["b"][0].id[:8] }} {{ "{{" }}', "{{ a.b[-1].id[1:] }}")
def template(data):
    with contextlib.suppress(ValueError):
        fill(text(data), {"a": {"b": [{"id": "0123456789"}]}})


@parser(">=1.6, <1.8", "==1.7.*", "~=1.8.0-beta.1+ent", "!=1.9.7-dev", "===1.2")
def version_range(data):
    try:
        condition = ranges.Condition(client=text(data))
    except ValueError:
        return
    for version in ("0.1", "1.7.7", "1.8.0-beta.1", "2.0.5+ent"):
        ranges.in_range(version, condition.client)


@parser("1m30s", "500ms", "0.5 h")
def duration(data):
    try:
        seconds = fields.parse_duration(text(data))
    except ValueError:
        return
    assert abs(fields.parse_duration(fields.format_duration(seconds)) - seconds) < 0.001


@parser("2GiB", "512 MB", "1B")
def size(data):
    try:
        volume = Volume(capacity=text(data))
    except ValueError:
        return
    assert Volume.model_validate(volume.model_dump()) == volume


@parser("per-alloc/*/data[0]/*\nper-alloc/a/data[0]/rw", "a?*[!b]\na?c[!b]")
def glob(data):
    pattern, _, path = text(data[:40]).partition("\n")
    plainly = re.fullmatch("[^/]*".join(map(re.escape, re.split(r"\*+", pattern))), path)
    assert globs.matches(pattern, path) == bool(plainly)
    assert globs.unmatched([pattern], [path]) == (([], []) if plainly else ([pattern], [path]))


@parser("1 0 0:4 / /s rw - tmpfs none rw\n2 1 0:4 /v/a\\040b//deleted /csi/staging/a[0]/rw ro shared:1 - tmpfs x rw\n")
def mountinfo(data):
    for mount in parse_mounts(text(data), "/csi", "/s/v"):
        assert mount.volume_id in f"/{mount.path}"


KNOWN = "known_bugs: {id: a, description: b, client: '<1.8', checks: [data], at: second-mount}"
HISTORY = [record.model_dump_json().encode() + b"\n" for record in collision(KNOWN).records]
RESULTS = (TESTS / "format-1/results.json").read_bytes()


@parser(HISTORY[0] + HISTORY[1] + HISTORY[-1])
def history_bytes(data):
    saved("history.jsonl", data)
    try:
        judge = judge_case(Path())
    except BadInput:
        return
    terminal.details(result_of(judge, "case/1"), judge, Path())


@parser(bytes(range(32)))
def history_values(data):
    records = reshaped([b"[" + b",".join(HISTORY) + b"]"], data)
    history_bytes("".join(json.dumps(record) + "\n" for record in records).encode())


@parser(RESULTS)
def results_bytes(data):
    saved("results.json", data)
    try:
        cases = read_results(Path()).cases
    except BadInput:
        return
    for case in cases:
        terminal.headline(case)
        terminal.details(case, None, Path())
    terminal.summary(cases)


@parser(bytes(range(32)))
def results_values(data):
    results_bytes(json.dumps(reshaped([RESULTS], data)).encode())


@parser("machines:\n  - a@192.0.2.7:22\n  - {host: '[::1]', port: 2, jump: {host: b, jump: c}, cache: /c, sudo: true}")
def inventory(data):
    with contextlib.suppress(BadInput):
        load_inventory(saved("machines.yaml", data))


@parser("cluster:\n  servers: 3\n  acl: true\n  config:\n    client: |\n      client {}\n", "a: &a {b: 1}\n<<: *a")
def profile(data):
    with contextlib.suppress(BadInput):
        load_profile(saved("profile.yaml", data))


@parser(b"\x03" + bytes(14) + b"\x02{}" + bytes(15))
def frames(data):
    def read(pieces):
        found = []
        with contextlib.suppress(wire.OperationError):
            found.extend(wire.frames(lambda size: next(pieces, b"")))
        return found

    step, stream = max([1, *data[:1]]), data[1:]
    assert read(stream[at : at + step] for at in range(0, len(stream), step)) == read(iter([stream]))


@parser(elf.stripped(Path("/bin/true").read_bytes()))
def program(data):
    for read in (elf.loader, elf.needed, elf.stripped) if elf.is_elf(data) else ():
        with contextlib.suppress(HarnessError):
            read(data)


@parser(*(path.read_bytes() for path in TESTS.glob("live/own/*.hcl")))
def hcl(data):
    saved("own.hcl", data)
    for section in ("volumes: {db: {file: own.hcl}}", "volumes: {db: }\njobs: {db: {file: own.hcl}}"):
        with contextlib.suppress(BadInput):
            planned(scenario_from(Document(f"{section}\nsteps: [gc: force]", "case.yaml"), name="case"))


def fuzz(name, seconds, folder):
    """It goes on after a crash, so that one run finds them all."""
    os.chdir(folder)
    os.dup2(os.open("log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    function, seeds = PARSERS[name]
    Path("corpus").mkdir(exist_ok=True)
    for number, seed in enumerate(seeds):
        saved(f"corpus/seed-{number}", seed)

    executions = itertools.count()

    def attempt(data):
        done = next(executions)
        if time.process_time() > seconds:  # libFuzzer's own limit goes by the clock, however busy the machine is.
            os.write(2, b"stat::number_of_executed_units: %d\n" % done)
            os._exit(0)
        try:
            function(data)
        except Exception as error:
            ours = [each for each in traceback.extract_tb(error.__traceback__) if "site-packages" not in each.filename]
            crash = f"crash-{type(error).__name__}-{Path(ours[-1].filename).stem}-{ours[-1].lineno}"
            if not Path(crash).exists():
                saved(crash, data)
                saved(f"{crash}.txt", traceback.format_exc().encode(errors="replace"))

    flags = ["-seed=1", "-timeout=120", "-print_final_stats=1"]
    atheris.Setup([name, "corpus", *flags], attempt)
    atheris.Fuzz()


def main():
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    flags.add_argument("out", type=Path)
    flags.add_argument("parsers", nargs="*", help=", ".join(PARSERS))
    flags.add_argument("--seconds", type=int, default=13, help="of CPU time, for each parser")
    given = flags.parse_intermixed_args()
    failed = False
    for name in given.parsers or PARSERS:
        (folder := given.out / name).mkdir(parents=True, exist_ok=True)
        # libFuzzer ends its process, and instrumenting takes too long to do again for each parser.
        child = multiprocessing.get_context("fork").Process(target=fuzz, args=(name, given.seconds, folder))
        child.start()
        child.join()
        runs = re.findall(r"number_of_executed_units: (\d+)", text((folder / "log").read_bytes()))
        crashes = [path.stem for path in folder.glob("crash-*.txt")] + [f"see {folder}/log"] * bool(child.exitcode)
        print(f"{name:16} {int(runs[0]) if runs else 0:>10,} executions  {', '.join(crashes)}", flush=True)
        failed |= bool(crashes)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
