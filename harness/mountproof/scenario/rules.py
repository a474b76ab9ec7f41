"""Every rule that a check can find broken. Lint, verdicts, ranking, qualification and the manual read this table."""

from dataclasses import dataclass
from typing import Literal, get_args

Harm = Literal["data", "storage", "agent", "state", "protocol", "expectation"]
"""What a broken rule means to someone who runs the cluster. The worst harm stands first."""

HARM_MEANINGS: dict[Harm, str] = {
    "data": "data is at risk",
    "storage": "a running task's storage is disturbed",
    "agent": "an agent fails",
    "state": "mounts or claims are left wrong",
    "protocol": "the CSI specification is broken",
    "expectation": "Nomad does not do as asked",
}

SERIOUS: tuple[Harm, ...] = ("data", "storage")
"""The harms to data and to running tasks."""

Level = Literal["must", "should", "implied"]
"""How the CSI specification words a rule. An implied rule has no sentence of its own, but drivers rely on it."""

AT_ONCE = None
"""No grace period: the rule must hold at every moment."""
SEEN_TWICE = 0.0
"""The rule must hold at every moment, but it spans hosts that are read in turn, so the next observation must agree."""
CLEANUP = 15.0
"""Seconds for what Nomad does in the background, which takes under one second in a healthy run."""
JOB = 30.0
"""Seconds for a job to start or stop, which takes about one second in a healthy run."""
OWN_TASK = 120.0
"""Further seconds while a prestart, poststop or batch task of the user's own job is running."""
AGENT = 60.0
"""Seconds for news of a node or a plugin, which waits on the client's update timer of 5 to 10 s."""


@dataclass(frozen=True)
class Rule:
    check: str
    name: str
    harm: Harm
    grace: float | None
    """How many seconds a violation may last before it is a finding."""
    broken_when: str
    """One or two sentences for the manual."""
    section: str | None = None
    """The section of the CSI specification that a protocol rule comes from."""
    level: Level = "must"

    @property
    def id(self) -> str:
        return rule_id(self.check, self.name)


RULES: dict[str, Rule] = {}
"""Every rule by its ID, in the order of the definitions below."""


def rule_id(check: str, name: str) -> str:
    """A rule's name as `known_bugs`, `--finding` and the reports write it."""
    return f"{check}/{name}"


def rule_names() -> dict[str, list[str]]:
    """The names of each check's rules."""
    names: dict[str, list[str]] = {}
    for rule in RULES.values():
        names.setdefault(rule.check, []).append(rule.name)
    return names


def harm_rank(harm: Harm | None) -> int:
    """The worst harm has the lowest rank, and no harm has the highest."""
    return (*get_args(Harm), None).index(harm)


def _rule(
    identifier: str,
    harm: Harm,
    grace: float | None,
    broken_when: str,
    section: str | None = None,
    level: Level = "must",
) -> Rule:
    check, name = identifier.split("/")
    RULES[identifier] = Rule(check, name, harm, grace, broken_when, section, level)
    return RULES[identifier]


def _protocol(name: str, section: str, level: Level, broken_when: str) -> Rule:
    return _rule(f"protocol/{name}", "protocol", AT_ONCE, broken_when, section, level)


def _delivery(name: str, broken_when: str) -> Rule:
    return _rule(f"delivery/{name}", "expectation", AT_ONCE, broken_when)


def _expectation(name: str, grace: float | None, broken_when: str) -> Rule:
    return _rule(f"expectation/{name}", "expectation", grace, broken_when)


WRONG_VOLUME = _rule(
    "isolation/wrong-volume", "data", AT_ONCE, "An allocation's mount is backed by another volume than it asked for."
)
SHARED_PATH = _rule("isolation/shared-path", "data", AT_ONCE, "One volume is mounted over another.")
SHARED_BACKING = _rule("isolation/shared-backing", "data", AT_ONCE, "Two of Nomad's volumes have one external ID.")

MOUNT_MISSING = _rule(
    "mounts/missing",
    "storage",
    AT_ONCE,
    "A running task lacks a mount. If only Nomad says that the task runs, the mount has the time for cleanup.",
)
STAGING_MISSING = _rule("mounts/staging-missing", "storage", AT_ONCE, "A task's volume is published and not staged.")
MOUNT_LEAKED = _rule("mounts/leaked", "state", CLEANUP, "A staging or publish mount has no allocation.")
MOUNT_STACKED = _rule("mounts/stacked", "state", AT_ONCE, "A volume is mounted twice at one path.")
MOUNT_DEAD = _rule(
    "mounts/dead",
    "storage",
    CLEANUP,
    "A task's volume is in the mount table and can't be read, as when the process behind a FUSE mount has gone.",
)
MOUNT_WRITABLE = _rule("mounts/writable", "data", AT_ONCE, "A read-only request got a writable mount.")

CLAIM_MISSING = _rule(
    "claims/missing",
    "state",
    CLEANUP,
    "A running allocation holds no claim of the kind that it asked for, or is not listed with its host volume.",
)
CLAIM_LEAKED = _rule("claims/leaked", "state", CLEANUP, "A claim's allocation has ended, or does not exist.")
TWO_NODES = _rule(
    "claims/two-nodes",
    "data",
    SEEN_TWICE,
    "A single-node volume, or the writers of a single-writer volume, are mounted on two nodes.",
)
TWO_WRITERS = _rule(
    "claims/two-writers", "data", SEEN_TWICE, "Two allocations write to a `single-node-single-writer` host volume."
)
STICKY_CLAIM_LOST = _rule(
    "claims/sticky-lost",
    "data",
    CLEANUP,
    "A group that has run with a sticky host volume has no claim on it, and no step had a right to remove that.",
)
STICKY_MOVED = _rule(
    "claims/sticky-moved",
    "data",
    AT_ONCE,
    "A sticky allocation gets another host volume, while one that its group had is unused.",
)
TASK_FORGOTTEN = _rule(
    "claims/forgotten-task",
    "data",
    SEEN_TWICE,
    "A task runs with a volume mounted, and the servers no longer know its allocation.",
)

ATTACHMENT_MISSING = _rule(
    "attachments/missing", "data", SEEN_TWICE, "A volume has been detached from a node on which a task is using it."
)
ATTACHED_TWICE = _rule("attachments/two-nodes", "data", AT_ONCE, "A single-node volume is attached to a second node.")
ATTACHMENT_LEAKED = _rule(
    "attachments/leaked", "state", CLEANUP, "A volume stays attached to a node where nothing uses, mounts or claims it."
)

STUCK = (MOUNT_LEAKED, CLAIM_LEAKED, ATTACHMENT_LEAKED)
"""The rules about what Nomad should have released, which an operator may be able to free."""

TASK_ENDED = _rule(
    "continuity/task-ended",
    "storage",
    AT_ONCE,
    "A task's process did not live through the restart, upgrade or kill of an agent, or its allocation failed.",
)
MOUNT_CHANGED = _rule(
    "continuity/mount-changed",
    "storage",
    AT_ONCE,
    "A task's mount is gone, or was made again, since the restart, upgrade or kill of an agent.",
)

DATA_FOREIGN = _rule("data/foreign", "data", AT_ONCE, "A task reads what was written to another volume.")
DATA_LOST = _rule("data/lost", "data", CLEANUP, "A task can't read what it, or an earlier task, wrote to its volume.")

MISPLACED = _rule(
    "host-volumes/misplaced", "state", AT_ONCE, "An allocation is placed on a client that lacks its host volume."
)
GHOST = _rule(
    "host-volumes/ghost",
    "state",
    AGENT,
    "The servers list a dynamic volume as ready and its client lacks it, or a client has one that they don't list.",
)
UNAVAILABLE = _rule(
    "host-volumes/unavailable",
    "storage",
    AGENT,
    "A dynamic volume is not ready, though its client is up, and neither its disk nor its plugin has failed.",
)
DELETED_IN_USE = _rule(
    "host-volumes/deleted-in-use", "data", SEEN_TWICE, "A dynamic volume is deleted while a task runs with it."
)
DELETED_UNASKED = _rule(
    "host-volumes/deleted-unasked",
    "data",
    AT_ONCE,
    "A host volume plugin is told to delete, and no step asked for that.",
)
WRONG_MODE = _rule(
    "host-volumes/wrong-mode",
    "expectation",
    AT_ONCE,
    "`mkdir` makes a folder with another `mode`, `uid` or `gid` than it was asked to.",
)
MADE_TOO_EARLY = _rule(
    "host-volumes/too-early", "state", AT_ONCE, "A dynamic volume is made while a server is older than 1.10."
)

SECRETS_ON_DISK = _rule(
    "alloc-dir/secrets-on-disk", "data", AT_ONCE, "A running task's `secrets` folder is not the tmpfs of that task."
)
FOLDER_NOT_MOUNTED = _rule(
    "alloc-dir/not-mounted",
    "data",
    AT_ONCE,
    "A running task's `alloc` or `local` folder is not the one that its allocation has on the client.",
)
FOLDER_GONE = _rule(
    "alloc-dir/gone",
    "storage",
    CLEANUP,
    "A task's folder is gone before its allocation is collected. Or it was wiped, and the client neither makes "
    "it again nor gives the allocation up.",
)
FOLDER_LEFT = _rule(
    "alloc-dir/left-behind", "state", CLEANUP, "An allocation has been collected, and its folder or mounts stay."
)

AUDITED = (
    *(WRONG_VOLUME, SHARED_PATH, MOUNT_MISSING, STAGING_MISSING, MOUNT_LEAKED, MOUNT_STACKED, MOUNT_CHANGED),
    *(CLAIM_MISSING, CLAIM_LEAKED, TWO_NODES, TWO_WRITERS, STICKY_CLAIM_LOST, TASK_FORGOTTEN),
    *(GHOST, UNAVAILABLE, DELETED_IN_USE, SECRETS_ON_DISK, FOLDER_NOT_MOUNTED, FOLDER_LEFT),
)
"""The rules that need only Nomad's API and the mount tables. The others need a plugin's journal, marks or steps."""

ATTACH_BEFORE_STAGE = _protocol(
    "attach-before-stage",
    "NodeStageVolume",
    "must",
    "NodeStageVolume comes before ControllerPublishVolume has succeeded. With no staging, NodePublishVolume does.",
)
STAGE_BEFORE_PUBLISH = _protocol(
    "stage-before-publish",
    "NodeStageVolume",
    "must",
    "NodePublishVolume comes while the volume is not staged, or is being unstaged.",
)
UNPUBLISH_BEFORE_UNSTAGE = _protocol(
    "unpublish-before-unstage",
    "NodeUnstageVolume",
    "must",
    "NodeUnstageVolume comes while the volume is published, or is being published.",
)
UNSTAGE_BEFORE_DETACH = _protocol(
    "unstage-before-detach",
    "ControllerUnpublishVolume",
    "must",
    "ControllerUnpublishVolume comes while the volume is staged or published.",
)
ONE_STAGING_PATH = _protocol(
    "one-staging-path", "NodeStageVolume", "must", "A volume is staged at a second path on one node."
)
SAME_STAGING_PATH = _protocol(
    "same-staging-path",
    "NodePublishVolume",
    "must",
    "A call to publish, unstage or expand a volume names another path than the volume is staged at, or an "
    "expansion names none. For an expansion, the level is SHOULD.",
)
ONE_VOLUME_A_PATH = _protocol(
    "one-volume-a-path", "NodeStageVolume", "implied", "A call names a staging path at which another volume is staged."
)
ONE_CALL_IN_FLIGHT = _protocol(
    "one-call-in-flight",
    "Concurrency",
    "should",
    "A call to attach or stage a volume overlaps another such call, or the call that undoes it.",
)
STAGING_FOLDER_EXISTS = _protocol(
    "staging-folder-exists", "NodeStageVolume", "must", "NodeStageVolume names a staging path that is not a folder."
)
TARGET_PARENT_EXISTS = _protocol(
    "target-parent-exists", "NodePublishVolume", "must", "NodePublishVolume names a target path that has no parent."
)
UNIQUE_TARGET_PATH = _protocol(
    "unique-target-path", "NodePublishVolume", "must", "A volume is published at another volume's target path."
)
STAGE_BEFORE_EXPAND = _protocol(
    "stage-before-expand",
    "NodeExpandVolume",
    "must",
    "NodeExpandVolume comes while the volume is not staged. With no staging, it comes while it is not published.",
)
NO_RETRY = _protocol(
    "no-retry-of-unimplemented",
    "Error Scheme",
    "must",
    "A call that ended with UNIMPLEMENTED comes again, with no new step, allocation or restart behind it.",
)
SECRET_IN_LOG = _protocol(
    "secret-in-log", "Secrets Requirements", "must", "An agent's log holds the value of a volume's secret."
)

ID_ARRIVES = _delivery("volume-id", "A call names an ID that is not the external ID of any volume that Nomad has had.")
SECRETS_ARRIVE = _delivery("secrets", "A call has other secrets than its volume.")
PARAMETERS_ARRIVE = _delivery("parameters", "A call to create or validate a volume has other parameters than it.")
CONTEXT_ARRIVES = _delivery(
    "volume-context", "A call has another volume context than the volume was registered with, or CreateVolume gave it."
)
PUBLISH_CONTEXT_ARRIVES = _delivery(
    "publish-context", "A call to stage or publish has another publish context than ControllerPublishVolume gave."
)
MOUNT_OPTIONS_ARRIVE = _delivery(
    "mount-options", "A call has another filesystem or other mount flags than the volume, with the job's laid over."
)
MODES_ARRIVE = _delivery("modes", "A call has another access or attachment mode than the volume or the job asks for.")
READ_ONLY_ARRIVES = _delivery(
    "read-only",
    "A call to attach or publish is read-only and the job's request is not, or the other way round. "
    "An attachment may be read-only only if the plugin has PUBLISH_READONLY.",
)
CAPACITY_ARRIVES = _delivery("capacity", "A call to create or expand a volume has another minimum or maximum capacity.")
TOPOLOGY_ARRIVES = _delivery("topology", "CreateVolume has other required or preferred topologies than the volume.")
SOURCE_ARRIVES = _delivery("source", "CreateVolume names another snapshot, or another volume to clone.")
TASK_MOUNT = _rule(
    "delivery/task-mount",
    "data",
    AT_ONCE,
    "A task lacks the mount of one of its `volume_mount` blocks, or that mount has another volume, another "
    "`read_only` or another `propagation_mode`. Or it lacks what the client has mounted inside its host volume.",
)

RECORD_CHANGED = _rule(
    "records/changed",
    "state",
    CLEANUP,
    "The API says something else of a volume than it did with the same claims, or no longer has the volume, and no "
    "step changed it.",
)
RECORD_WRONG = _rule(
    "records/wrong",
    "state",
    CLEANUP,
    "At an `expect_records` step, the API or the command line gives a volume, a job's request or the plugin another "
    "value than the steps and the plugin gave it, or a call to a host volume plugin has carried another.",
)
PLUGIN_RECORD_CHANGED = _rule(
    "records/plugin-changed", "state", CLEANUP, "The API says something else of the plugin after a server's restart."
)

AGENT_PANIC = _rule("agents/panic", "agent", AT_ONCE, "An agent logs a panic, even one from which it recovers.")
EVALUATION_FAILED = _rule(
    "agents/evaluation-failed", "agent", AT_ONCE, "The scheduler fails on a job, for another reason than an election."
)
AGENT_DIED = _rule("agents/died", "agent", AT_ONCE, "An agent exits by itself. This ends the case.")
WRONG_BINARY = _rule("agents/wrong-binary", "agent", AT_ONCE, "An agent does not run the build that the plan says.")

EXPECTED_JOB = _expectation(
    "job",
    JOB,
    "A job does not run, complete, fail, stop, restart or stay blocked as its step says. "
    "Or an `expect_allocs` or `expect_done` step is not met.",
)
EXPECTED_NODE = _expectation(
    "node", AGENT, "A client does not become ready again, a lost one is not missed, or a drain does not end."
)
EXPECTED_PLUGIN = _expectation(
    "plugin", AGENT, "The plugin is not healthy, by a fingerprint that is newer than its client's start."
)
EXPECTED_REFUSAL = _expectation(
    "refused",
    AT_ONCE,
    "Nomad refuses an action. Or, with `expect: refused`, it accepts the action or gives another `reason`.",
)
EXPECTED_MOUNTS = _expectation("mounts", CLEANUP, "An `expect_mounts` step is not met.")
EXPECTED_TREE = _expectation("tree", CLEANUP, "An `expect_tree` step is not met.")
EXPECTED_CLAIMS = _expectation("claims", CLEANUP, "An `expect_claims` step is not met.")
EXPECTED_CALLS = _expectation("calls", JOB, "An `expect_calls` step is not met.")
EXPECTED_LOG = _expectation(
    "log", CLEANUP, "An `expect_log` step is not met. The subject is the step's `id`, or its first text."
)
EXPECTED_HELD = _expectation("held", JOB, "No call reaches the gate of an `expect_held` step.")
EXPECTED_API = _expectation(
    "api", AT_ONCE, "An `api` step gets another answer than it expects. The subject is the step's `id`, or its text."
)
EXPECTED_CLI = _expectation(
    "cli", AT_ONCE, "A `cli` step gets another answer than it expects. The subject is the step's `id`, or its text."
)
