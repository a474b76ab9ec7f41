"""Every step is whole: it has an action, it says what it waits for, and something judges that wait."""

import inspect

import pytest
import yaml
from pydantic import TypeAdapter

from mountproof.checks.expectation.registry import JUDGES
from mountproof.runner.actions import act
from mountproof.scenario.steps import STEPS, AnyStep
from mountproof.scenario.steps.base import Action, Step, Wait

EXAMPLES = yaml.safe_load("""
- {run: web}
- {run: web, expect: blocked}
- {run: web, expect: failed}
- {run: web, expect: complete}
- {stop: web}
- {stop_jobs: all}
- {scale: web, count: 2}
- {restart_job: web}
- {restart_alloc: web}
- {restart: client-1}
- {upgrade: client-1}
- {downgrade: client-1}
- {crash: web}
- {upgrade_plugin: all, image: next}
- {settle: all}
- {expect_records: api}
- {deploy: web}
- {deploy: web, expect: reverted}
- {promote: web}
- {fail_deployment: web}
- {revert: web}
- {dispatch: web}
- {force: web}
- {finish: web}
- {shell: client-1, command: [ls]}
- {kill: client-1}
- {start: client-1}
- {reboot: client-1}
- {lose: client-1}
- {cut: client-1}
- {drain: client-1}
- {undrain: client-1}
- {purge_node: client-1}
- {gc: force}
- {save_snapshot: first}
- {restore_snapshot: first}
- {wipe_servers: all}
- {create: data}
- {register: data}
- {expand: data, to: 2GiB}
- {snapshot: data}
- {detach: data, node: client-1}
- {delete: data}
- {fault: {rpc: Probe, error: INTERNAL}}
- {release: gate}
- {heal: all}
- {kill_plugin: client-1}
- {redeploy_plugin: all}
- {api: GET /v1/nodes}
- {cli: version}
- {expect_mounts: {client-1: []}}
- {expect_tree: {client-1: []}}
- {expect_claims: {data: 0}}
- {expect_allocs: {web: 0}}
- {expect_calls: {rpc: Probe}}
- {expect_log: {contains: leader}}
- {expect_held: gate}
- {expect_done: stopping}
- {expect_plugin: healthy}
""")


def has_action(kind):
    return act.dispatch(kind) is not act.dispatch(Step)


def is_judged(wait):
    return type(wait) in JUDGES


def test_every_step_has_an_example():
    assert {next(iter(keys)) for keys in EXAMPLES} == STEPS.keys()


@pytest.mark.parametrize("keys", EXAMPLES, ids=str)
def test_a_step_has_an_action_and_its_waits_are_judged(keys):
    step = TypeAdapter(AnyStep).validate_python(keys)
    assert has_action(type(step))
    assert all(map(is_judged, step.waits_for()))


def test_a_step_with_only_a_class_is_noticed():
    class Bare(Action):
        key = "bare"
        bare: str

    assert inspect.isabstract(Bare)
    assert not has_action(Bare)
    assert not is_judged(type("Unjudged", (Wait,), {})())
