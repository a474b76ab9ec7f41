"""What a case says that it judged, what it warns of, and how far each excuse reaches."""

import pytest

from mountproof.history.records import JobSubmitted
from mountproof.nomad.job_specs import job_record
from mountproof.results.run import exit_status, with_gaps
from tests.histories import History

TWO_JOBS = "volumes: {data: {}, logs: {}}\njobs: {web: {volumes: [data]}, db: {volumes: [logs]}}"
FAULT = "fault: {rpc: NodeUnstageVolume, error: INTERNAL}"


def coverage(*parts, **options):
    return History(*parts, journals_faults=True, **options).finish().result().coverage


def test_a_rule_is_listed_only_if_it_had_something_to_judge():
    running, stopped, restarted = (
        set(coverage(f"steps: [run: web, {then}]").rules) for then in ("gc: force", "stop: web", "restart: client-1")
    )
    assert {"mounts/missing", "attachments/missing", "data/lost"} <= running
    assert {"mounts/leaked", "claims/leaked", "attachments/leaked"} <= stopped - running
    assert "continuity/task-ended" in restarted - running


def test_a_fault_that_no_call_hits_is_a_gap_and_only_strict_fails_the_run_for_it():
    result = History(f"steps: [run: web, {FAULT}]", journals_faults=True).finish().result()
    assert (result.verdict, result.gaps) == ("pass", ("the fault of step 2 on NodeUnstageVolume was never hit",))
    assert [exit_status([result], with_gaps((), strict)) for strict in (False, True)] == [0, 1]


def test_a_history_that_does_not_name_faults_is_not_said_to_have_missed_them():
    result = History(f"steps: [run: web, {FAULT}]").finish().result()
    assert (result.coverage.faults[0].hits, result.gaps) == (None, ())


@pytest.mark.parametrize(
    ("steps", "is_gap"),
    [
        ("{stop: web, when: {client: '<1.8'}}", True),
        (
            "{expect_claims: {data: 0}, when: {client: '<1.8'}}, {expect_claims: {data: 1}, when: {client: '>=1.8'}}",
            False,
        ),
    ],
)
def test_a_dropped_step_is_a_gap_unless_another_stands_in_for_it(steps, is_gap):
    found = coverage(f"steps: [run: web, {steps}]")
    assert (len(found.dropped_steps), bool(found.gaps)) == (1, is_gap)


def test_each_mount_that_no_rule_judges_is_a_gap():
    config = {"volumes": ["/srv:/srv", "local/conf:/conf"], "mount": [{"type": "volume", "source": "cache"}]}
    task = {"Name": "app", "Config": config, "VolumeMounts": [{"Volume": "v", "Destination": "${NOMAD_TASK_DIR}/v"}]}
    group = {"Name": "main", "Count": 0, "Tasks": [task], "EphemeralDisk": {"Migrate": True}}
    history = History("steps: [run: web]").play(1)
    history.add(job_record({"ID": "own", "Namespace": "default", "Type": "service", "TaskGroups": [group]}))
    assert history.finish().result().gaps == (
        "no rule watches the data on the ephemeral disk in own",
        "no rule watches the container's mount of /srv in own",
        "no rule watches the container's mount of cache in own",
        "no rule watches the mount at ${NOMAD_TASK_DIR}/v in own",
    )


def test_a_host_volume_is_a_gap_in_a_history_of_an_earlier_release():
    history = History("steps: [run: web]").play(1)
    history.add(JobSubmitted(job="default/cache", count=0, requests=(), host_volumes=("scratch",)))
    assert history.finish().result().gaps == ("no rule watches the host volume scratch of cache",)


def test_a_fault_that_no_call_has_hit_excuses_no_leak():
    history = History(f"steps: [run: web, {FAULT}, stop: web]").play(2).begin()
    history.stop("web", unstage=False)
    assert history.finish().found() == {("mounts", "leaked", "default/data")}


def test_a_failing_call_excuses_only_its_own_volume_and_that_leak_is_a_gap():
    history = History(TWO_JOBS, f"steps: [run: web, run: db, {FAULT}, stop: web, stop: db]").play(3).begin()
    history.stop("web", unstage=False)
    history.call("NodeUnstageVolume", code="INTERNAL", injected=True, staging_target_path="staging/default/data/rw")
    history.settle().begin().stop("db", unstage=False)
    assert history.finish().found() == {("mounts", "leaked", "default/logs")}
    (gap,) = history.result().gaps
    assert gap.startswith("not judged, since the fault of step 3 keeps NodeUnstageVolume failing: default/data")


def test_a_step_that_does_not_wait_excuses_only_the_volumes_of_its_job():
    steps = "steps: [run: web, run: db, {stop: web, wait: false}, expect_allocs: {db: 1}]"
    history = History(TWO_JOBS, steps).play(2).begin()
    history.stop("web", unstage=False)
    history.settle().begin().claims["default/logs"].append("ghost")
    assert history.settle().found() == {("claims", "leaked", "default/logs")}


def test_the_end_of_a_case_waits_for_a_step_that_did_not():
    history = History("steps: [run: web, {stop: web, wait: false}]").play(1).begin().settle().begin().wait(5)
    assert not history.judge.settled
    assert history.settle().found() == {("expectation", "job", "default/web")}
