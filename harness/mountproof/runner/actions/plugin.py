"""Actions on the plugin: its faults and its jobs."""

import json

from mountproof.history.views import Sample
from mountproof.nomad import layout
from mountproof.nomad.jobs import ParsedJob, plugin_hcl
from mountproof.runner.actions.nodes import await_leader
from mountproof.runner.actions.registry import Ask, act
from mountproof.runner.observer import ALLOC_ID
from mountproof.runner.site import Site
from mountproof.scenario.model import role_of, storage_name
from mountproof.scenario.steps import plugin
from mountproof.scenario.vocabulary import PLUGIN_JOBS


def deploy(site: Site, plugin_type: str) -> Sample:
    """The step's number is in the job, so each deployment replaces the allocations of the last."""
    hcl = plugin_hcl(site.scenario.plugin, plugin_type, site.state.number)
    site.recorder.save(f"jobs/{PLUGIN_JOBS[plugin_type]}.nomad.hcl", hcl)
    return site.api.request(*ParsedJob(site.api, hcl).registration())


@act.register
def _redeploy(step: plugin.RedeployPlugin, site: Site) -> Ask:
    types = [
        each for each in layout.plugin_types(site.scenario.plugin) if step.value in ("all", each) or each == "monolith"
    ]
    return lambda: [deploy(site, each) for each in types]


@act.register
def _kill(step: plugin.KillPlugin, site: Site) -> None:
    host = site.agents[step.kill_plugin].host
    for process in host.processes(ALLOC_ID):
        alloc = site.state.now.allocs.get(process.env[ALLOC_ID])
        if alloc and alloc.job in PLUGIN_JOBS.values():
            host.signal(process.pid, "SIGKILL")


def _volume_in_calls(site: Site, fault: plugin.Misbehaviour) -> str | None:
    if fault.volume and fault.rpc == "CreateVolume":
        return storage_name(fault.volume, site.scenario.volumes[fault.volume])
    return fault.volume and site.state.now.external_ids.get(fault.volume, fault.volume)


def _node_in_calls(site: Site, fault: plugin.Misbehaviour) -> str | None:
    """These two calls name a node, by the ID that the driver gave it."""
    if site.driver and fault.node and fault.rpc in ("ControllerPublishVolume", "ControllerUnpublishVolume"):
        return site.driver.node_ids[fault.node]
    return fault.node


def _publish_faults(site: Site) -> None:
    faults = [
        {
            **fault.model_dump(include={"rpc", "times", "skip", "error", "hold"}),
            "id": str(number),
            "delay": fault.delay,
            "volume": _volume_in_calls(site, fault),
            "node": _node_in_calls(site, fault),
        }
        for number, fault in site.faults.items()
        if any(fault is active for active in site.state.intent.faults)
    ]
    site.store.write(layout.FAULTS, json.dumps({"faults": faults}).encode())


@act.register
def _fault(step: plugin.Fault, site: Site) -> None:
    site.faults[site.state.number] = step.fault
    _publish_faults(site)


@act.register
def _release(step: plugin.Release, site: Site) -> None:
    _publish_faults(site)


@act.register
def _heal(step: plugin.Heal, site: Site) -> None:
    _publish_faults(site)
    healed = site.unplugged - site.state.intent.cut
    for node in healed:
        site.agents[node].host.set_link(up=True)
    site.unplugged -= healed
    site.reader.unconfirmed |= healed
    if "server" in map(role_of, healed):
        await_leader(site)
