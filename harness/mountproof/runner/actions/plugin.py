"""Actions on the plugin: its faults and its jobs."""

from mountproof.history.views import Sample
from mountproof.nomad.jobs import needs_log_collectors, plugin_hcl
from mountproof.runner.actions.registry import Deferred, act
from mountproof.runner.host_reader import ALLOC_ID
from mountproof.runner.leader import await_leader
from mountproof.runner.live_cluster import LiveCluster
from mountproof.runner.storage.messages import PluginFault
from mountproof.scenario.faults import Misbehaviour
from mountproof.scenario.setup import storage_name
from mountproof.scenario.steps import plugin
from mountproof.scenario.vocabulary import HOST_CREATE, HOST_DELETE, PLUGIN_JOBS, role_of


def deploy(cluster: LiveCluster, plugin_type: str) -> Sample:
    """The step's number is in the job, so each deployment replaces the allocations of the last."""
    program, collects_logs = cluster.storage.program(plugin_type), needs_log_collectors(cluster.state.plan)
    hcl = plugin_hcl(cluster.scenario, program, plugin_type, cluster.state.number, collects_logs=collects_logs)
    cluster.recorder.save(f"jobs/{PLUGIN_JOBS[plugin_type]}.nomad.hcl", hcl)
    cluster.log.info("submitting the plugin's %s job", plugin_type)
    return cluster.nomad.register_job(cluster.nomad.parse_job(hcl))


@act.register
def _redeploy(step: plugin.RedeployPlugin, cluster: LiveCluster) -> Deferred:
    if step.without:
        cluster.storage.prepare()
    types = [each for each in cluster.scenario.plugin.types if step.replaces(each)]
    return lambda: [deploy(cluster, each) for each in types]


@act.register
def _upgrade(step: plugin.UpgradePlugin, cluster: LiveCluster) -> Deferred:
    cluster.storage.upgrade(step)
    return _redeploy(step.redeploy, cluster)


@act.register
def _kill(step: plugin.KillPlugin, cluster: LiveCluster) -> None:
    host = cluster.agents[step.kill_plugin].host
    for process in host.processes(ALLOC_ID):
        alloc = cluster.state.now.allocs.get(process.env[ALLOC_ID])
        if alloc and alloc.job in PLUGIN_JOBS.values():
            host.signal(process.pid, "SIGKILL")
            cluster.log.info("killed the plugin's process %d on %s", process.pid, host.name)


def _volume_in_calls(cluster: LiveCluster, fault: Misbehaviour) -> str | None:
    if fault.rpc in (HOST_CREATE, HOST_DELETE):
        return fault.volume
    if fault.volume and fault.rpc == "CreateVolume":
        return storage_name(fault.volume, cluster.scenario.volumes[fault.volume])
    return fault.volume and cluster.state.now.external_ids.get(fault.volume, fault.volume)


def _node_in_calls(cluster: LiveCluster, fault: Misbehaviour) -> str | None:
    """The calls that attach and detach name a node by the ID that the plugin gave it."""
    if fault.node and fault.rpc in ("ControllerPublishVolume", "ControllerUnpublishVolume"):
        return cluster.storage.csi_node_id(fault.node)
    return fault.node


def _publish_faults(cluster: LiveCluster) -> None:
    faults = [
        PluginFault(
            **fault.model_dump(include={"rpc", "times", "skip", "error", "hold", "after", "ready"}),
            id=str(number),
            delay=fault.delay,
            volume=_volume_in_calls(cluster, fault),
            node=_node_in_calls(cluster, fault),
        )
        for number, fault in cluster.faults.items()
        if any(fault is active for active in cluster.state.intent.faults)
    ]
    cluster.storage.set_faults(faults)
    cluster.log.info(
        "the plugin now has the faults of these steps: %s", ", ".join(each.id for each in faults) or "none"
    )


@act.register
def _fault(step: plugin.Fault, cluster: LiveCluster) -> None:
    cluster.faults[cluster.state.number] = step.fault
    _publish_faults(cluster)


@act.register
def _release(step: plugin.Release, cluster: LiveCluster) -> None:
    _publish_faults(cluster)


@act.register
def _heal(step: plugin.Heal, cluster: LiveCluster) -> None:
    _publish_faults(cluster)
    healed = cluster.disconnected - cluster.state.intent.cut
    for node in healed:
        cluster.agents[node].host.set_link(up=True)
        cluster.log.info("connected %s to the network again", node)
    cluster.disconnected -= healed
    cluster.reader.unconfirmed |= healed
    if "server" in map(role_of, healed):
        await_leader(cluster)
