import pytest

from mountproof.errors import BadInput
from mountproof.scenario.document import Document
from mountproof.scenario.model import Scenario
from mountproof.scenario.setup import Volume
from mountproof.scenario.steps import STEPS
from tests.histories import scenario

EVERY_STEP = """
    cluster: {servers: 3, clients: 2}
    volumes: {data: {secrets: {key: hunter22}}, late: {later: true, capacity: 1500MB}}
    jobs:
      web: {volumes: [data], count: 2, read_only: true, shutdown_delay: 1m30s, mount_options: {fs_type: xfs, flags: ro}}
      site: {update: canary, disconnect: {lost_after: 1h}, restarts: 0}
      nightly: {type: batch, periodic: true}
      report: {type: sysbatch, parameterized: true, keeps_running: true}
    steps:
      - wipe_servers: all
      - {run: web, id: first, when: {client: ">=1.8", from: {since: 1.10}}, unless: {order: interleaved}, within: 1.5s}
      - {scale: web, count: 1}
      - restart_job: web
      - restart_alloc: web
      - restart: client-1
      - upgrade: client-1
      - downgrade: client-1
      - kill: client-2
      - purge_node: client-2
      - start: client-2
      - reboot: client-1
      - lose: client-2
      - start: client-2
      - cut: server-3
      - drain: client-1
      - undrain: client-1
      - save_snapshot: first
      - restore_snapshot: first
      - gc: force
      - create: late
      - register: late
      - {expand: late, to: 2GiB}
      - snapshot: late
      - {detach: late, node: client-1}
      - delete: late
      - fault: {rpc: NodeStageVolume, error: UNAVAILABLE, times: 2}
      - fault: {rpc: NodeStageVolume, delay: 2s}
      - fault: {rpc: NodeUnstageVolume, hold: gate}
      - {stop: web, wait: false, id: stopping}
      - expect_done: stopping
      - stop_jobs: all
      - expect_held: gate
      - release: gate
      - heal: all
      - kill_plugin: client-1
      - redeploy_plugin: all
      - {api: 'PUT /v1/node/{{ nodes["client-1"].id }}', body: {a: 1.5}, expect: {status: 200, json: {ID: x}}}
      - {cli: 'alloc status {{ allocs["web"][0].id }}', expect: {exit: 0, contains: [a], lacks: [b]}}
      - expect_mounts: {client-1: []}
      - expect_tree: {client-1: [staging/*]}
      - expect_claims: {data: 0}
      - expect_allocs: {web: 0}
      - expect_calls: {rpc: NodeStageVolume, count: 1}
      - expect_plugin: healthy
      - expect_log: {contains: x}
      - run: site
      - crash: site
      - deploy: site
      - promote: site
      - fail_deployment: site
      - revert: site
      - run: nightly
      - force: nightly
      - run: report
      - dispatch: report
      - finish: report
      - {shell: client-1, command: [ls]}
      - settle: all
      - expect_records: all
      - {upgrade_plugin: all, args: [--new]}
"""


def test_every_step_loads_and_survives_being_stored():
    loaded = scenario(EVERY_STEP)
    assert {step.key for step in loaded.steps} == set(STEPS)
    stored = loaded.model_dump_json()
    again = Scenario.model_validate_json(stored)
    assert (again.steps, again.jobs, again.is_upgrade) == (loaded.steps, loaded.jobs, False)
    assert again.volumes["default/late"].capacity == 1_500_000_000
    assert "hunter22" not in stored


def test_defaults():
    loaded = scenario(
        "description:\nvolumes: {data: , a/data: }\njobs: {a/web: {volumes: [data]}}\nsteps: [run: a/web]"
    )
    assert (loaded.cluster.nodes, loaded.plugin.layout) == (["server-1", "client-1"], "monolith")
    assert list(loaded.volumes) == ["default/data", "a/data"]
    assert loaded.volumes["a/data"].access == "single-node-writer"
    assert loaded.volume_of("a/web", "data") == "a/data"


@pytest.mark.parametrize(("phase", "upgrade"), [("", False), ("mixed:", True), ("upgraded: []", True)])
def test_even_an_empty_phase_makes_an_upgrade_scenario(phase, upgrade):
    loaded = scenario("steps: [run: web]", phase)
    assert loaded.is_upgrade == Scenario.model_validate_json(loaded.model_dump_json()).is_upgrade == upgrade


def test_a_decimal_stays_as_it_was_typed():
    loaded = scenario("""
        name: 1.10
        requires: {client: {since: 1.10, fixed_in: 1.20}}
        steps: [{cli: version, expect: {contains: [1.10]}}]
    """)
    assert (loaded.name, loaded.steps[0].expect.contains) == ("1.10", ("1.10",))
    assert (loaded.requires.client.since, loaded.requires.client.fixed_in) == ("1.10", ("1.20",))


@pytest.mark.parametrize(
    ("entry", "name"),
    [
        ("url: https://github.com/hashicorp/nomad/issues/18741", "18741"),
        ("url: 'https://github.com/hashicorp/nomad/pull/20532/files#r159'", "20532"),
        ("url: https://github.com/hashicorp/nomad/issues/18741, id: mine", "mine"),
        ("description: A leak on stop.", "a-leak-on-stop"),
    ],
)
def test_the_name_of_a_known_bug(entry, name):
    assert scenario(f"known_bugs: [{{{entry}, checks: mounts}}]\nsteps: [run: web]").known_bugs[0].name == name


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("step: []", "unknown key `step`; did you mean `steps`?"),
        ("cluster: {client: 2}", "did you mean `clients`?"),
        ("cluster: {clients: 51}", "50"),
        ("cluster: {servers: 8}", "7"),
        ("cluster: {clients: two}", "expected a whole number, found text"),
        ("plugin: {layout: splitt}", "did you mean `split`?"),
        ("volumes: [data]", "expected a mapping"),
        ("volumes: {data: {access: single-node-write}}", "did you mean `single-node-writer`?"),
        ("volumes: {data: {capacity: '1,5GiB'}}", "not a size"),
        ("volumes: {data: {capacity: 10 gigs}}", "not a size"),
        ("volumes: {data: {capacity: -1G}}", "not a size"),
        ("volumes: {data: {capacity: 9999999TB}}", "exabyte"),
        ("volumes: {data: {}, default/data: {}}", "the same name"),
        ("volumes: {../data: {}}", "namespace"),
        ("volumes: {données: {}}", "A-Z"),
        ("jobs: {a/../../b: {}}", "A-Z"),
        ("jobs: {web: {volumes: [a/data]}}", "by its ID alone"),
        ("jobs: {web: {volumes: [data, data]}}", "listed twice"),
        ("name: ../elsewhere", "no slash"),
        ("name: '..'", "no slash"),
        ("format: 2", "upgrade it"),
        ("steps: [rnu: web]", "unknown step `rnu`; did you mean `run`?"),
        ("steps: [expect_mount: {}]", "did you mean `expect_mounts`?"),
        ("steps: [{run: web, wiat: false}]", "did you mean `wait`?"),
        ("steps: [{run: web, stop: web}]", "are two steps"),
        ("steps: [run web]", "a step is a mapping"),
        ("steps: [run:\u00a0web]", "no-break space"),
        ("steps: [scale: web]", "`count` is missing"),
        ("steps: [expect_mounts: {}]", "must not be empty"),
        ("steps: [fault: {rpc: NodeStage, delay: 1s}]", "did you mean `NodeStageVolume`?"),
        ("steps: [fault: {rpc: Probe, error: Unavailable}]", "did you mean `UNAVAILABLE`?"),
        ("steps: [fault: {rpc: Probe, error: OK}]", "error: this is not known"),
        ("steps: [fault: {rpc: Probe, delay: 2}]", "not a duration"),
        ("steps: [fault: {rpc: Probe, delay: 25h}]", "longer than a day"),
        ("steps: [fault: {rpc: Probe}]", "needs `error`, `delay` or `hold`"),
        ("steps: [api: /v1/nodes]", "GET /v1/nodes"),
        ("steps: [{api: GET /v1/nodes, expect: {json: {'a[': 1}}}]", "not JMESPath"),
        ("steps: [{api: GET /v1/nodes, eventually: true, samples: 2}]", "can't go with"),
        ("steps: [{cli: status, expect: {matches: '('}}]", "not a regular expression"),
        ("requires: {client: 1.10}", "'1.10' is not a range"),
        ("requires: {client: '=>1.8'}", "not a range"),
        ("requires: {client: ''}", "not a range"),
        ("requires: {client: \u201c>=1.8\u201d}", "left double quotation mark"),
        ("requires: {client: []}", "must not be empty"),
        ("requires: {client: {}}", "needs `since`, `fixed_in` or both"),
        ("requires: {client: {fixed: 1.8}}", "did you mean `fixed_in`?"),
        ("requires: {client: {fixed_in: 1.8.x}}", "not a Nomad version"),
        ("requires: {client: {since: 1.10, fixed_in: 1.9}}", "not later than `since: 1.10`"),
        ("requires: {order: clients-first}", "did you mean `client-first`?"),
        ("known_bugs: [{checks: mounts}]", "needs a `url`"),
        ("known_bugs: [{description: x}]", "`checks` is missing"),
        ("known_bugs: [{url: 'javascript:alert(1)', checks: mounts}]", "not an http or https address"),
        ("known_bugs: [{description: x, checks: mount}]", "did you mean `mounts`?"),
        ("known_bugs: [{description: x, checks: mounts/leak}]", "did you mean `leaked`?"),
    ],
)
def test_a_wrong_value_is_refused_with_its_line(text, said):
    with pytest.raises(BadInput) as refusal:
        scenario("# one\ntags: []", text)
    assert str(refusal.value).startswith("example.yaml:3: ")
    assert said in str(refusal.value)


def test_every_error_is_given_at_the_line_of_its_own_key():
    with pytest.raises(BadInput) as refusal:
        scenario("""\
            volumes:
              data:
                later: true
                acess: x
            steps:
              - run: web
                when:
                  server: ">=1"
                  client:
                    - "<2"
                    - soon
              - fault:
                  rpc: Probe
                  delay: long
        """)
    assert [line.split(":")[1] for line in str(refusal.value).splitlines()] == ["4", "11", "14"]


SIZES = {
    "10G": 10**10,
    "10gb": 10**10,
    "10Gi": 10 * 2**30,
    "1.5 GiB": 3 * 2**29,
    ".5t": 5 * 10**11,
    "1,024 MiB": 2**30,
    "1PiB": 2**50,
    "4096": 4096,
    "0.1KiB": 102,
}


@pytest.mark.parametrize("text", SIZES)
def test_a_size_is_read_as_nomad_reads_it(text):
    assert Volume.model_validate(Document(f"capacity: {text}", "mine.yaml").data).capacity == SIZES[text]
