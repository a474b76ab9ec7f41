"""A site's own cluster shape and driver, laid over every scenario."""

from pathlib import Path

from mountproof.scenario.document import Document
from mountproof.scenario.fields import Model, Text
from mountproof.scenario.model import FORMAT, AgentConfig, ClusterSpec, Format, OwnPlugin, Scenario
from mountproof.scenario.own_plugin import located


class Profile(Model):
    format: Format = FORMAT
    description: Text = ""
    cluster: ClusterSpec = ClusterSpec.model_construct()
    plugin: OwnPlugin = OwnPlugin.model_construct()

    def over(self, scenario: Scenario) -> Scenario:
        """A scenario keeps its nodes, ACLs and TLS, and its own agent configuration comes last."""
        ours, theirs = self.cluster, scenario.cluster
        shape = {key: getattr(ours, key) for key in ours.model_fields_set} | {
            "servers": max(ours.servers, theirs.servers),
            "clients": max(ours.clients, theirs.clients),
            "acl": ours.acl or theirs.acl,
            "tls": ours.tls or theirs.tls,
            "config": AgentConfig(
                server=ours.config.server + theirs.config.server, client=ours.config.client + theirs.config.client
            ),
        }
        plugin = scenario.plugin.model_copy(update=dict(self.plugin)) if self.plugin.command else scenario.plugin
        return scenario.model_copy(update={"cluster": theirs.model_copy(update=shape), "plugin": plugin})


def load_profile(path: Path) -> Profile:
    document = Document.read(path)
    profile = document.validate(Profile)
    plugin, problems = located(profile.plugin, path.parent)
    if problems:
        raise document.errors(problems)
    return profile.model_copy(update={"plugin": plugin})
