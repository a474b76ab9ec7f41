"""Looks at a cluster until nothing that seemed wrong at first is left, or the grace period is over."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from mountproof.audit.clients import Attribution, Machine
from mountproof.audit.servers import Listing, Progress, Servers, each_of
from mountproof.audit.targets import Target
from mountproof.checks.audit_judge import AuditJudge
from mountproof.errors import BadInput, MountproofError
from mountproof.history import records
from mountproof.history.moment import Moment
from mountproof.plan.model import Plan
from mountproof.plural import counted
from mountproof.scenario.model import Scenario

LOGINS = 16
"""How many machines are read at once."""
_EARLY_LOOKS = (1 / 30, 1 / 6)
"""These shares of the grace period bring a look too, so that a busy and healthy cluster need not wait for all of it."""


@dataclass(frozen=True)
class Earlier:
    """The last look of an earlier audit."""

    time: float
    moment: Moment


class Auditor:
    def __init__(self, servers: Servers, targets: Sequence[Target], grace: float, progress: Progress) -> None:
        self._servers, self._targets, self._grace, self._progress = servers, list(targets), grace, progress
        plan = Plan(scenario=Scenario(name="audit"), shape="single", versions=(servers.versions[0],), has_plugin=False)
        case = records.CaseBegan(plan=plan, builds=(), audit_grace=grace)
        self.history: list[records.Record] = [case]
        self.judge = AuditJudge(case)
        self.unread: dict[str, str] = {}
        """Each machine that could not be read, with the reason."""
        self.hidden: Mapping[str, int] = {}
        self.listing: Listing | None = None
        self._is_unsure = False
        """Whether a machine has yet to show that it is the client that it should be."""

    def run(self, earlier: Earlier | None) -> None:
        began = time.monotonic()
        self._record(records.StepBegan(time=time.time(), planned=None))
        self._look(earlier)
        first = time.monotonic()
        for share in (*_EARLY_LOOKS, 1):
            if not self.judge.pending and not self._is_unsure:
                break
            while (left := first + share * self._grace - time.monotonic()) > 0:
                self._progress("seconds of grace", int(time.monotonic() - first), int(self._grace))
                time.sleep(min(left, 1))
            self._look(None)
        self._record(records.CaseEnded(seconds=round(time.monotonic() - began, 1), records=len(self.history)))

    def _record(self, record: records.Record) -> None:
        self.history.append(record)
        self.judge.take(record)

    def _look(self, earlier: Earlier | None) -> None:
        """The servers are asked last, so that they know every allocation that the machines name."""
        machines = list(each_of(self._targets, self._read, "clients", self._progress, LOGINS))
        listing = self._servers.read()
        clients = self._identify(machines, listing)
        if earlier:
            self._recall(earlier, clients, listing)
        now = self.judge.state.now
        present = {key for machine in clients.values() for key in machine.allocs}
        hidden = set() if listing.sees_all else self._servers.hidden_among(present - listing.allocs.keys())
        named = {key for machine in clients.values() for each in machine.csi if (key := each.alloc)}
        named |= {key for volume in listing.view.volumes.values() for key in volume.claims}
        named |= listing.allocs.keys() - self.listing.allocs.keys() if self.listing else set()
        needed = (each for each in listing.view.allocs if each.id in named or not each.ended)
        for job in self._servers.jobs_of(each for each in needed if each.id not in now.alloc_jobs):
            self._record(job)
        self._record(records.NomadSeen(view=listing.view))
        attribution = Attribution(listing, self.judge.state.now, hidden)
        for node, machine in clients.items():
            self._record(attribution.record(node, machine))
        for node in now.hosts.keys() - clients.keys():
            self._record(records.HostUnread(node=node))
        self._record(records.Observation(time=time.time()))
        self.listing, self.hidden = listing, attribution.left_out

    def _read(self, target: Target) -> Machine | None:
        try:
            return Machine(target.read())
        except MountproofError as error:
            self.unread[target.label] = str(error)
            return None

    def _identify(self, machines: Sequence[Machine | None], listing: Listing) -> dict[str, Machine]:
        """On the wrong machine, every mount would seem to be missing. One that fails once is left out for good."""
        running = {each.node for each in listing.view.allocs if each.status == "running"}
        before = self.listing.view.allocs if self.listing else ()
        steady = {each.node for each in before if each.status == "running" and listing.allocs.get(each.id) == each}
        known_as = {
            key: each.name
            for each in reversed(self._servers.clients.values())
            for key in (each.nomad_name, each.address)
        }
        clients, kept, self._is_unsure = dict[str, Machine](), [], False
        for target, machine in zip(self._targets, machines, strict=True):
            if machine is None:
                continue
            owners = [name for name, _ in machine.clients(listing).most_common() if name in listing.view.nodes]
            names = (target.label.rpartition("@")[2], machine.tables.hostname)
            called = [known_as[each] for each in names if each in known_as]
            node = target.client or next(iter([each for each in called if each in owners] or owners or called), None)
            if node not in listing.view.nodes:
                self.unread[target.label] = "it has no allocation of this cluster, nor the name of one of its clients"
            elif owners and node not in owners:
                self.unread[target.label] = f"this machine has the allocations of {owners[0]}, and none of {node}"
                if target.is_here:
                    raise BadInput(f"--here: {self.unread[target.label]}")
            elif node in steady and not owners:
                self.unread[target.label] = f"this machine shows no mount or process of the allocations of {node}"
            else:
                self._is_unsure |= node in running and not owners
                clients[node] = machine
                kept.append(target._replace(client=node))
        self._targets = kept
        return clients

    def _recall(self, earlier: Earlier, clients: Mapping[str, Machine], listing: Listing) -> None:
        """The earlier look goes into this history, which can then be judged alone."""
        was = earlier.moment
        if not {each.id for each in was.nomad.nodes.values()} & {each.id for each in listing.view.nodes.values()}:
            raise BadInput("--since: that audit is of another cluster, with which this one has no client in common")
        for job in {id(each): each for each in was.alloc_jobs.values()}.values():
            self._record(job)
        self._record(records.NomadSeen(view=was.nomad))
        for node in clients:
            if node in was.hosts:
                self._record(was.hosts[node])
            else:
                self.unread[f"{node} as it was"] = "the earlier audit did not read it"
        when = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(earlier.time))
        self._record(records.StepBegan(time=time.time(), planned=None, after=f"the audit of {when}"))

    def gaps(self) -> Iterator[tuple[str, str]]:
        """What was to be read and could not be, each with the reason."""
        yield from (*self._servers.unread.items(), *self.unread.items())
        for node, count in sorted(self.hidden.items()):
            yield f"{counted(count, 'mount')} on {node}", "the token can't see their namespace"
