"""Runs a scenario's servers on the user's own snapshot, and observes nothing but the storage that they have saved."""

from pathlib import Path
from typing import Any

from mountproof.errors import HarnessError
from mountproof.history.records import Observation, RecordSeen
from mountproof.hosts import paths
from mountproof.nomad import layout
from mountproof.nomad.saved_state import ONLY_STORAGE, check_snapshot, storage_records
from mountproof.runner.leader import await_leader
from mountproof.runner.live_cluster import LiveCluster
from mountproof.runner.observer import Observer

_FILE = layout.SERVER_SNAPSHOT % "of-the-user"
_READ = '"$0" operator snapshot save "$1" >&2 && "$0" operator snapshot state "$1" | "$2" -c "$3"'
_COPY_KEY = """
import pathlib, sys
for file in sorted(pathlib.Path(sys.argv[1]).glob("*.nks.json"))[:1]:
    own, text = file.name.partition(".")[0], file.read_text()
    for key in sys.argv[2:]:
        file.with_name(file.name.replace(own, key)).write_text(text.replace(own, key))
"""
_TIMEOUT = 600.0


class SavedStateObserver(Observer):
    """The usual observer would record the user's jobs and volumes as they are, with whatever secrets they hold."""

    def __init__(self, cluster: LiveCluster) -> None:
        super().__init__(cluster)
        self._read_in: int | None = None
        """The step in which the state was last read. It stands still, and reading a large one takes long."""

    def observe(self) -> bool:
        cluster, recorder = self._cluster, self._cluster.recorder
        for agent in cluster.agents.values():
            agent.check_alive()
        is_due = self._read_in != cluster.state.number
        if is_due:
            if self._read_in is None:
                self._restore()
            self._read_in, records = cluster.state.number, self._read()
            for name in self._records | records:
                if records.get(name or "") != self._records.get(name):
                    recorder.record(RecordSeen(volume=name, fields=records.get(name or "")))
            self._records = dict(records.items())
        self.collect_logs()
        self.disk_space.require()
        recorder.record(Observation(time=recorder.now()))
        return is_due

    def refresh(self) -> None:
        self.collect_logs()

    def _restore(self) -> None:
        cluster, saved = self._cluster, self._cluster.scenario.saved_state
        assert saved is not None
        check_snapshot(Path(saved.path))
        cluster.server.host.write(_FILE, Path(saved.path).read_bytes(), mode=0o600)
        answer = cluster.run_cli(["operator", "snapshot", "restore", _FILE])
        if answer.status != 0:
            version = cluster.state.plan.versions[0]
            raise HarnessError(f"Nomad {version} did not restore {saved.path}: {answer.text.strip()[:300]}")
        await_leader(cluster)
        self._stand_in_for_keys()

    def _stand_in_for_keys(self) -> None:
        """Before 1.9, a snapshot names its root keys, and their material is in the real servers' `keystore`.

        A later server waits for ever for a key that it lacks, so each gets the material of this server's own key.
        """
        server = self._cluster.server
        done = server.host.run(
            [paths.PYTHON, "-c", _COPY_KEY, f"{layout.SERVER}/keystore", *server.nomad.root_key_ids()]
        )
        if done.status != 0:
            raise HarnessError(f"the keys of {server.name} could not be stood in for: {done.stderr.strip()}")

    def _read(self) -> dict[str, dict[str, Any]]:
        cluster, server = self._cluster, self._cluster.server
        nomad = paths.nomad(cluster.builds[cluster.state.builds[server.name]].sha256)
        argv = ["sh", "-c", _READ, nomad, layout.SERVER_SNAPSHOT % cluster.state.number, paths.PYTHON, ONLY_STORAGE]
        done = server.host.run(argv, env=cluster.cli_environment(), timeout=_TIMEOUT * cluster.options.time_scale)
        if done.status != 0:
            server.check_alive()
            raise HarnessError(f"the state of {server.name} could not be read: {done.stderr.strip()[:300]}")
        dynamic = [] if cluster.state.too_old_for_dynamic("server") else server.nomad.dynamic_volumes()
        return storage_records(done.stdout, dynamic, cluster.recorder.secrets.tag_key)
