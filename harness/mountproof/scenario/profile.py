"""A site's own cluster shape and driver, laid over every scenario."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import Field

from mountproof.scenario.agent_config import with_config
from mountproof.scenario.document import Document
from mountproof.scenario.fields import Model, OrEmpty, Text
from mountproof.scenario.model import Scenario
from mountproof.scenario.needs import is_too_hasty_for_docker, needed_capabilities, needs_csi_plugin
from mountproof.scenario.own_plugin import located
from mountproof.scenario.placement import runs_on_every_client
from mountproof.scenario.setup import FORMAT, AgentConfig, Capabilities, ClusterSpec, Format, OwnPlugin, SitePlugin
from mountproof.scenario.vocabulary import MAX_COUNT, Capability


class NamedPlugin(Model):
    capabilities: Capabilities


class Profile(Model):
    format: Format = FORMAT
    description: Text = ""
    cluster: ClusterSpec = ClusterSpec.model_construct()
    plugin: SitePlugin = SitePlugin.model_construct()
    plugins: Annotated[dict[Text, NamedPlugin], OrEmpty] = Field(default={})
    """Each of your CSI plugins by its ID. `plugin.capabilities` holds for all of them, and goes before these."""

    def capabilities_of(self, plugins: Sequence[str]) -> tuple[Capability, ...]:
        """What any of these plugins can do. One that the profile does not describe can do everything."""
        if self.plugin.is_own:
            return get_args(Capability)
        if "capabilities" in self.plugin.model_fields_set or not plugins or set(plugins) - self.plugins.keys():
            return self.plugin.capabilities
        return tuple(dict.fromkeys(each for name in plugins for each in self.plugins[name].capabilities))

    def over(self, scenario: Scenario) -> Scenario:
        """Apply the profile. The scenario keeps its nodes, its ACLs, its TLS and its strict plugin.

        Its agent configuration comes last. Its jobs stay on the clients that it was written for, unless the profile's
        `job_clients` allows more.
        """
        if scenario.saved_state:
            return scenario
        ours, theirs = self.cluster, scenario.cluster
        clients = max(ours.clients, theirs.clients)
        job_clients = max(ours.job_clients or 1, len(theirs.clients_for_jobs))
        shape = {key: getattr(ours, key) for key in ours.model_fields_set} | {
            "servers": max(ours.servers, theirs.servers),
            "clients": clients,
            "job_clients": job_clients if job_clients < clients else None,
            "acl": ours.acl or theirs.acl,
            "tls": ours.tls or theirs.tls,
            "config": AgentConfig(
                server=ours.config.server + theirs.config.server, client=ours.config.client + theirs.config.client
            ),
        }
        plugin = scenario.plugin.model_copy(update=self._plugin_keys(scenario))
        cluster = theirs.model_copy(update=shape)
        before, after = len(theirs.clients_for_jobs), len(cluster.clients_for_jobs)
        jobs = {
            name: job.model_copy(update={"count": min(job.count * after // before, MAX_COUNT)})
            for name, job in scenario.jobs.items()
            if after > before and runs_on_every_client(job)
        }
        return scenario.model_copy(update={"cluster": cluster, "plugin": plugin, "jobs": scenario.jobs | jobs})

    def _plugin_keys(self, scenario: Scenario) -> dict[str, Any]:
        ours = self.plugin
        has_other_mounts = scenario.volumes or any(job.disk or job.file for job in scenario.jobs.values())
        if has_other_mounts and not needs_csi_plugin(scenario):
            return {}
        keys = {key: getattr(ours, key) for key in OwnPlugin.model_fields} if ours.is_own else {}
        keys |= {"strict": True} if ours.strict else {}
        if "runtime" in ours.model_fields_set and (ours.is_own or not is_too_hasty_for_docker(scenario)):
            keys |= {"runtime": ours.runtime}
        if "layout" in ours.model_fields_set:
            keys |= {} if _depends_on_its_layout(scenario) else {"layout": ours.layout}
            keys |= {"only_layout": ours.layout} if ours.is_own else {}
        able, own = self.capabilities_of(scenario.plugin.stands_for), scenario.plugin
        if (
            not own.fake_only
            and not own.is_own
            and set(able) >= needed_capabilities(scenario) & {*get_args(Capability)}
        ):
            keys |= {"capabilities": tuple(each for each in own.capabilities if each in able)}
        return keys


def _depends_on_its_layout(scenario: Scenario) -> bool:
    """Whether the scenario is about having no controller or several, or names one of the plugin's jobs or types."""
    steps = repr([step.model_dump(exclude_defaults=True) for _, _, step in scenario.all_steps()])
    names_a_part = re.search(r"monolith|mountproof-(controller|node)|_plugin': '(controller|node)'", steps)
    return scenario.plugin.layout == "node-only" or scenario.plugin.controllers > 1 or bool(names_a_part)


def load_profile(path: Path, warn: Callable[[str], None] = lambda line: None) -> Profile:
    document = Document.read(path)
    profile = document.validate(Profile)
    plugin, problems = located(profile.plugin, path.parent)
    config = with_config(profile.cluster, path.parent)
    if problems := problems + config.problems:
        raise document.errors(problems)
    for line in document.located(config.warnings):
        warn(line)
    return profile.model_copy(update={"plugin": plugin, "cluster": config.cluster})
