"""A site's own cluster shape, laid over every scenario."""

from pathlib import Path

from mountproof.scenario.document import Document
from mountproof.scenario.fields import Model, Text
from mountproof.scenario.model import FORMAT, AgentConfig, Cluster, Format, Scenario


class Profile(Model):
    format: Format = FORMAT
    description: Text = ""
    cluster: Cluster = Cluster.model_construct()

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
        return scenario.model_copy(update={"cluster": theirs.model_copy(update=shape)})


def load_profile(path: Path) -> Profile:
    return Document.read(path).validate(Profile)
