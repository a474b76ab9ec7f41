"""Judges the `expect_*` steps that are about mounts, claims, calls and logs."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from mountproof.checks.base import Violation
from mountproof.checks.expectation.queries import mismatches
from mountproof.checks.expectation.registry import judges, unmet
from mountproof.history.calls import Call
from mountproof.history.state import State
from mountproof.scenario import csi_layout, rules
from mountproof.scenario.fields import split_name
from mountproof.scenario.setup import storage_name
from mountproof.scenario.steps import expectations
from mountproof.scenario.vocabulary import HOST_CREATE, HOST_DELETE
from mountproof_plugin.secret_tags import TAG


def matches(glob: str, path: str) -> bool:
    # Volume IDs such as `vol[0]` have brackets, which must stay literal.
    patterns, parts = glob.replace("[", "[[]").replace("?", "[?]").split("/"), path.split("/")
    return len(patterns) == len(parts) and all(map(fnmatchcase, parts, patterns))


def unmatched(globs: Sequence[str], paths: Sequence[str]) -> tuple[list[str], list[str]]:
    """The globs and the paths that are left over by the best pairing."""
    fits = [[index for index, path in enumerate(paths) if matches(glob, path)] for glob in globs]
    owner: dict[int, int] = {}

    def place(glob: int, tried: set[int]) -> bool:
        for path in sorted(fits[glob], key=owner.__contains__):
            if path not in tried:
                tried.add(path)
                if path not in owner or place(owner[path], tried):
                    owner[path] = glob
                    return True
        return False

    missing = [glob for index, glob in enumerate(globs) if not place(index, set())]
    return missing, [path for index, path in enumerate(paths) if index not in owner]


@judges(expectations.ExpectMounts, rules.EXPECTED_MOUNTS)
def _other_mounts(step: expectations.ExpectMounts, state: State) -> Iterator[Violation]:
    for node, globs in step.expect_mounts.items():
        yield from _paths(rules.EXPECTED_MOUNTS, node, globs, [mount.path for mount in state.now.hosts[node].mounts])


@judges(expectations.ExpectTree, rules.EXPECTED_TREE)
def _other_tree(step: expectations.ExpectTree, state: State) -> Iterator[Violation]:
    for node, globs in step.expect_tree.items():
        folders = state.now.hosts[node].folders
        parents = {folder.rpartition("/")[0] for folder in folders}
        # The two top folders are the plugin's, not any volume's, so being empty doesn't make them leaves.
        parents |= csi_layout.TOP_FOLDERS - set(globs)
        yield from _paths(rules.EXPECTED_TREE, node, globs, [folder for folder in folders if folder not in parents])


@judges(expectations.ExpectClaims, rules.EXPECTED_CLAIMS)
def _other_claims(step: expectations.ExpectClaims, state: State) -> Iterator[Violation]:
    for name, count in step.expect_claims.items():
        claims = state.now.claims_on(name)
        if claims is None or len(claims) != count:
            found = "does not exist" if claims is None else f"has {len(claims)}"
            message = f"{name} should have {count} claim{'s' * (count != 1)}, and {found}"
            yield Violation(rules.EXPECTED_CLAIMS, name, message)


@judges(expectations.ExpectHeld, rules.EXPECTED_HELD)
def _not_held(step: expectations.ExpectHeld, state: State) -> Iterator[Violation]:
    if not any(call.gate == step.expect_held for call in state.open_calls.values()):
        yield Violation(rules.EXPECTED_HELD, step.expect_held, f"no call has reached the gate `{step.expect_held}`")


@judges(expectations.ExpectDone, rules.EXPECTED_JOB)
def _not_done(step: expectations.ExpectDone, state: State) -> Iterator[Violation]:
    earlier, before, began = state.unawaited[step.expect_done]
    for wait in earlier.waits_for():
        yield from unmet(wait, state.since(before, began))


def _paths(rule: rules.Rule, node: str, globs: Sequence[str], paths: Sequence[str]) -> Iterator[Violation]:
    missing, extra = unmatched(globs, paths)
    if missing or extra:
        parts = [f"nothing matches {glob}" for glob in missing] + [f"{path} should not be there" for path in extra]
        yield Violation(rule, node, f"on {node}, {'; '.join(parts)}", node=node, path=next(iter(extra), None))


def _is_about(call: Call, volume: str, state: State) -> bool:
    if call.rpc in (HOST_CREATE, HOST_DELETE):
        return (call.request.get("namespace"), call.request.get("name")) == split_name(volume)
    if call.rpc == "CreateVolume":  # The volume has no ID yet.
        return call.request.get("name") == storage_name(volume, state.scenario.volumes[volume])
    return call.volume == state.now.external_ids.get(volume)


def _wrong_fields(queries: Mapping[str, Any], call: Call) -> list[str]:
    """A query that asserts on a secret holds a tag in place of the value, and is asked of the call's own tags."""
    tagged = {**call.request, "secrets": dict(call.secret_tags)} if call.secret_tags else call.request
    return [
        mismatch
        for query, wanted in queries.items()
        for mismatch in mismatches({query: wanted}, tagged if TAG.search(f"{query} {wanted}") else call.request)
    ]


@judges(expectations.ExpectCalls, rules.EXPECTED_CALLS)
def _other_calls(step: expectations.ExpectCalls, state: State) -> Iterator[Violation]:
    expected = step.expect_calls
    calls = [
        call
        for call in state.calls.values()
        if call.rpc == expected.rpc
        and (expected.volume is None or _is_about(call, expected.volume, state))
        and expected.node in (None, call.node)
        and expected.code in (None, call.code)
    ]
    for call in calls:
        if wrong := _wrong_fields(expected.request, call):
            yield Violation(
                rules.EXPECTED_CALLS, expected.rpc, f"in a call to {expected.rpc}, {wrong[0]}", node=call.node
            ).with_grace(rules.AT_ONCE)
            return
    message = f"the plugin should have had {_wanted(expected)} such calls to {expected.rpc}, and has had {len(calls)}"
    violation = Violation(rules.EXPECTED_CALLS, expected.rpc, message, node=expected.node)
    yield from _if_miscounted(violation, expected, len(calls))


@judges(expectations.ExpectLog, rules.EXPECTED_LOG)
def _other_lines(step: expectations.ExpectLog, state: State) -> Iterator[Violation]:
    expected, found = step.expect_log, state.log_search
    texts = " and ".join(map(repr, expected.contains))
    message = f"{expected.node or 'the agents'} should have logged {texts} in {_wanted(expected)} of the lines, "
    message += f"and did in {found.count}" + (f", the last of which is {found.text}" if found.text else "")
    violation = Violation(rules.EXPECTED_LOG, step.id or expected.contains[0], message, node=expected.node)
    yield from _if_miscounted(violation, expected, found.count)


_Counted = expectations.ExpectedCalls | expectations.ExpectedLines


def _wanted(expected: _Counted) -> str:
    return f"at least {expected.at_least}" if expected.count is None else str(expected.count)


def _if_miscounted(violation: Violation, expected: _Counted, found: int) -> Iterator[Violation]:
    """A count only grows, so one that is too high is wrong at once."""
    if expected.count is not None and found > expected.count:
        yield violation.with_grace(rules.AT_ONCE)
    elif found < (expected.at_least if expected.count is None else expected.count):
        yield violation
