"""What every backend's hosts must do."""

import hashlib
import os
import socket
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest

from mountproof.build import Build
from mountproof.errors import HarnessError
from mountproof.hosts import paths
from mountproof.hosts.interface import Completed, HostLost, HostSpec
from tests.hosts.waiting import until

NODES = [HostSpec("server-1", "server"), HostSpec("client-1", "client")]

SERVER = """
import socketserver, sys
class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        while chunk := self.request.recv(65536):
            self.request.sendall(chunk)
        self.request.sendall(b"bye")
socketserver.ThreadingTCPServer(("", int(sys.argv[1])), Echo).serve_forever()
"""


@pytest.fixture(scope="module")
def network(backend):
    with closing(backend.start(NODES, [])) as network:
        yield network


@pytest.fixture
def own_network(backend):
    with closing(backend.start(NODES, [])) as network:
        yield network


@pytest.fixture
def host(network):
    return network.hosts["client-1"]


@pytest.fixture
def folder(request):
    return f"{paths.DISK}/{request.node.originalname}"


def python(host, code, *arguments):
    return host.run([paths.PYTHON, "-c", code, *arguments])


def bind(host, source, target):
    code = (
        "import ctypes, os, sys; sys.exit(ctypes.CDLL(None).mount(*map(os.fsencode, sys.argv[1:]), None, 4096, None))"
    )
    assert host.run(["mkdir", "-p", source, target]).status == 0
    assert python(host, code, source, target).status == 0


def serve(host, port):
    def listening():
        try:
            host.dial(port).close()
        except ConnectionRefusedError:
            return False
        return True

    pid = host.spawn([paths.PYTHON, "-c", SERVER, str(port)], log=f"{paths.DISK}/echo.log")
    until(listening, "the echo server")
    return pid


def reaches(host, address, port, timeout=10):
    code = "import socket, sys; socket.create_connection((sys.argv[1], sys.argv[2]), float(sys.argv[3]))"
    return python(host, code, address, str(port), str(timeout)).status == 0


def read_all(connection):
    connection.settimeout(30)
    return b"".join(iter(lambda: connection.recv(65536), b""))


def test_each_host_has_its_name_and_its_own_address(network):
    assert list(network.hosts) == ["server-1", "client-1"]
    assert len({host.address for host in network.hosts.values()}) == 2
    for name, host in network.hosts.items():
        assert host.name == name
        assert host.read("/proc/sys/kernel/hostname") == f"{name}\n".encode()
        assert host.read(f"/sys/class/net/{host.interface}/address")


def test_run_gives_status_and_output(host):
    assert host.run(["sh", "-c", "cat; echo no >&2; exit 3"], stdin=b"in\xff") == Completed(3, "in\ufffd", "no\n")
    assert host.run(["sh", "-c", "kill -9 $$"]).status == -9


def test_arguments_stay_text_and_the_environment_is_only_what_was_given(host):
    text = "a b'\"$(exit 1);é\n*"
    assert host.run(["sh", "-c", 'printf %s "$0"', text]).stdout == text
    assert sorted(host.run(["env"], env={"A": "b c"}).stdout.splitlines()) == ["A=b c", f"PATH={paths.PATH}"]


def test_a_run_out_of_time_is_killed_with_its_children(host):
    assert host.run(["sh", "-c", "sleep 1000 & sleep 1000"], env={"SLOW": "1"}, timeout=0.2).status is None
    until(lambda: not host.processes("SLOW"), "the children to end")


def test_a_refusal_names_its_cause_and_the_host_goes_on(host):
    with pytest.raises(HarnessError, match=r"client-1.*No such file.*no-such-program") as refusal:
        host.run(["no-such-program"])
    assert not isinstance(refusal.value, HostLost)
    with pytest.raises(HarnessError, match=r"Read-only|Permission denied"):
        host.write("/sys/file", b"")
    with pytest.raises(HarnessError, match="no signal named 'KILL'"):
        host.signal(99999, "KILL")
    with pytest.raises(HarnessError, match="-1 is not one process"):
        host.signal(-1, "SIGCONT")
    assert host.run(["sh", "-c", ":"]).status == 0


def test_a_spawned_program_is_seen_signalled_and_waited_for(network, host, folder):
    host.write(f"{folder}/log", b"before\n")
    pid = host.spawn(["sh", "-c", "echo out; echo err >&2; exec sleep 1000"], log=f"{folder}/log", env={"MARK": "a=b"})
    (process,) = until(lambda: [each for each in host.processes("MARK") if each.argv[0] == "sleep"], "the exec")
    assert (process.pid, process.argv, process.env["MARK"]) == (pid, ("sleep", "1000"), "a=b")
    assert process.executable == f"{paths.BUNDLE}/bin/sleep"
    assert process.started == int(host.read(f"/proc/{pid}/stat").split()[21])
    assert host.processes("MAR") == network.hosts["server-1"].processes("MARK") == []
    assert host.read(f"{folder}/log") == b"before\nout\nerr\n"
    assert host.wait(pid, 0) is None
    host.signal(pid, "SIGTERM")
    assert host.wait(pid, 30) == host.wait(pid, 0) == -15
    host.signal(pid, "SIGKILL")
    assert host.processes("MARK") == []


def test_a_process_is_seen_all_through_an_exec(host):
    again = 'exec sh -c "$0" "$0"'
    # A large environment takes long to lay out, and asking for another variable each time gets past the cache.
    names = [f"AGAIN_{number}" for number in range(3000)]
    pid = host.spawn(["sh", "-c", again, again], log="/dev/null", env=dict.fromkeys(names, "1"))
    seen = [[each.pid for each in host.processes(name)] for name in names[:300]]
    host.signal(pid, "SIGKILL")
    assert seen == [[pid]] * 300


def test_the_hash_of_an_executable_is_of_the_file_that_runs_and_is_computed_once(host, folder, monkeypatch):
    def start(content):
        host.write(f"{folder}/sleep", content, mode=0o755)
        return host.spawn([f"{folder}/sleep", "1000"], log="/dev/null")

    original = host.read(f"{paths.BUNDLE}/bin/sleep")
    first, second = start(original), start(original + b"patched")  # The path now names another file than `first` runs.
    assert host.executable_sha256(first) == hashlib.sha256(original).hexdigest()
    assert host.executable_sha256(second) == hashlib.sha256(original + b"patched").hexdigest()

    operations, call = [], host._call
    monkeypatch.setattr(host, "_call", lambda name, *rest, **more: operations.append(name) or call(name, *rest, **more))
    third = host.spawn([f"{folder}/sleep", "1000"], log="/dev/null")
    assert host.executable_sha256(third) == host.executable_sha256(second)
    assert "hash_executable" not in operations
    for pid in (first, second, third):
        host.signal(pid, "SIGKILL")
        host.wait(pid, 30)
    assert host.executable_sha256(first) is None


def test_orphans_are_reaped(host):
    pid = int(host.run(["sh", "-c", "sleep 1000 >/dev/null 2>&1 & echo $!"]).stdout)
    assert host.read(f"/proc/{pid}/stat")
    host.signal(pid, "SIGKILL")
    until(lambda: not host.read(f"/proc/{pid}/stat"), "the orphan to be reaped")


def test_files_are_written_and_read(host, folder):
    data = os.urandom(3_000_000)
    host.write(f"{folder}/a b/é", data)
    assert host.read(f"{folder}/a b/é") == data
    assert host.read(f"{folder}/a b/é", offset=len(data) - 5) == data[-5:]
    host.write(f"{folder}/a b/é", b"", mode=0o600)
    assert host.read_folder(f"{folder}/a b") == {"é": ""}
    assert host.run(["ls", "-l", f"{folder}/a b/é"]).stdout.startswith("-rw-------")
    assert host.read(f"{folder}/missing") == b""


def test_read_folder_gives_the_start_of_regular_files(host, folder):
    host.write(f"{folder}/long", b"x" * 1000)
    host.write(f"{folder}/below/other", b"y")
    code = "import os, sys; os.chdir(sys.argv[1]); os.mkfifo('pipe'); os.symlink('long', 'link')"
    assert python(host, code, folder).status == 0
    assert host.read_folder(folder) == host.read_folder(f"/proc/self/root{folder}") == {"long": "x" * 256}
    assert host.read_folder(f"{folder}/missing") is None


def test_folders_lists_a_mount_point_without_entering_it(network, host, folder):
    host.write(f"{folder}/source/inner/file", b"")
    host.write(f"{folder}/tree/z/y/file", b"")
    bind(host, f"{folder}/source", f"{folder}/tree/a b")
    assert host.folders(f"{folder}/tree") == ["a b", "z", "z/y"]
    assert host.folders(f"{folder}/tree/a b") == ["inner"]
    assert host.folders(f"{folder}/missing") == []
    assert f" {folder}/tree/a\\040b " in host.mountinfo()
    assert folder not in network.hosts["server-1"].mountinfo()


def test_a_snapshot_is_the_same_object_until_any_part_of_it_changes(host, folder):
    def snapshot():
        return host.snapshot(reads=[f"{folder}/a"], variable="LOOKED_AT", folders=folder)

    host.write(f"{folder}/a/file", b"one")
    first = snapshot()
    assert (first.reads, first.processes, first.folders) == ({f"{folder}/a": {"file": "one"}}, [], ["a"])
    assert snapshot() is first
    host.write(f"{folder}/a/file", b"two")
    assert snapshot().reads == {f"{folder}/a": {"file": "two"}}
    host.write(f"{folder}/b/file", b"")
    assert snapshot().folders == ["a", "b"]
    pid = host.spawn(["sleep", "600"], log=f"{folder}/log", env={"LOOKED_AT": "1"})
    assert [each.pid for each in snapshot().processes] == [pid]
    bind(host, f"{folder}/a", f"{folder}/b")
    assert snapshot().mountinfo == host.mountinfo() != first.mountinfo


def test_a_process_is_seen_anew_as_soon_as_it_becomes_another_program(host, folder):
    def seen():
        return [each.argv for each in host.processes("BECAME") if each.pid == pid]

    script = 'until [ -e "$0" ]; do sleep 0.02; done; BECAME=1 exec sleep 600'
    pid = host.spawn(["sh", "-c", script, f"{folder}/go"], log=f"{folder}/log")
    assert seen() == []
    host.write(f"{folder}/go", b"")
    until(lambda: b"(sleep)" in host.read(f"/proc/{pid}/stat"), "the exec")
    assert seen() == [("sleep", "600")]


def test_an_exchange_says_when_nothing_listens_or_no_end_comes(host):
    with pytest.raises(OSError, match="refused"):
        host.exchange(7009, b"hello", 5)
    serve(host, 7009)  # It closes only once its input has ended.
    with pytest.raises(OSError, match="timed out"):
        host.exchange(7009, b"hello", 0.1)


def test_the_disk_is_a_shared_mount_of_its_own_and_the_store_is_common(network, host):
    (line,) = [line for line in host.mountinfo().splitlines() if line.split()[4] == paths.DISK]
    assert " shared:" in line
    host.write(f"{paths.DISK}/mine", b"1")
    host.write(f"{paths.STORE}/ours", b"2")
    other = network.hosts["server-1"]
    assert (other.read(f"{paths.DISK}/mine"), other.read(f"{paths.STORE}/ours")) == (b"", b"2")


def test_python_has_what_the_plugin_needs_already_compiled(host):
    code = "import os, grpc, google.protobuf.descriptor_pb2, mountproof_plugin as p; print(os.stat(p.__cached__))"
    result = host.run(["env", "-i", paths.PYTHON, "-c", code])
    assert (result.status, result.stderr) == (0, "")


def test_nobody_can_run_a_shell_in_the_task_root(host):
    code = (
        "import os, sys; os.chroot(sys.argv[1]); os.chdir('/'); os.setuid(65534);"
        "os.execv('/bin/sh', ['sh', '-c', '/bin/sleep 0 && /bin/ls /'])"
    )
    assert python(host, code, paths.TASK_ROOT).stdout.split() == list(paths.TASK_ROOT_FOLDERS)


def test_a_client_can_make_cgroups(host):
    top = "/sys/fs/cgroup" if host.read("/sys/fs/cgroup/cgroup.controllers") else "/sys/fs/cgroup/memory"
    assert host.run(["mkdir", f"{top}/probe"]).status == 0
    assert any(name.startswith("memory.") for name in host.run(["ls", f"{top}/probe"]).stdout.split())


def test_the_clock_is_the_hosts_own(host):
    before = host.clock()
    assert before <= float(python(host, "import time; print(time.time())").stdout) <= host.clock()


def test_dial_carries_much_data_both_ways_and_a_half_close(host):
    serve(host, 7001)
    data = os.urandom(8_000_000)
    with host.dial(7001) as connection, ThreadPoolExecutor() as pool:
        echoed = pool.submit(read_all, connection)
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        assert echoed.result() == data + b"bye"


def test_dial_is_refused_where_nothing_listens(network, host):
    serve(host, 7002)
    with pytest.raises(ConnectionRefusedError):
        network.hosts["server-1"].dial(7002)


def test_a_connection_that_nobody_reads_holds_up_nothing_else(host):
    serve(host, 7003)
    with host.dial(7003) as stalled:
        stalled.settimeout(0.3)
        with pytest.raises(TimeoutError):
            stalled.sendall(bytes(200_000_000))
        with host.dial(7003) as other:
            other.shutdown(socket.SHUT_WR)
            assert read_all(other) == b"bye"


def test_closed_connections_leave_nothing_open_in_the_host(own_network):
    host = own_network.hosts["client-1"]

    def sockets():
        return host.run(["sh", "-c", "ls -l /proc/$PPID/fd"]).stdout.count("socket:")

    before = sockets()
    serve(host, 7000)
    for _ in range(30):
        with host.dial(7000) as connection:
            connection.sendall(bytes(100_000))
    until(lambda: sockets() == before, "the helper to close its sockets")


def test_calls_from_many_threads_get_their_own_answers(host):
    with ThreadPoolExecutor(16) as pool:
        answers = pool.map(lambda number: host.run(["cat"], stdin=b"%d" % number).stdout, range(64))
    assert list(answers) == [str(number) for number in range(64)]


def test_a_terminal_has_its_size_takes_input_and_closes_with_its_program(host):
    code = "import os; open('/dev/tty'); print(tuple(os.get_terminal_size()), os.environ['TERM'], input().upper())"
    with host.terminal([paths.PYTHON, "-c", code], env={"TERM": "dumb"}, rows=30, columns=100) as terminal:
        terminal.sendall(b"typed\n")
        assert read_all(terminal).endswith(b"(100, 30) dumb TYPED\r\n")


def test_closing_a_terminal_hangs_up_on_its_program(host):
    with host.terminal(["sleep", "1000"], env={"ON_TERMINAL": "1"}, rows=24, columns=80):
        assert host.processes("ON_TERMINAL")
    until(lambda: not host.processes("ON_TERMINAL"), "the hang-up")


def test_there_is_no_route_out(host):
    routes = [line.split() for line in host.read("/proc/net/route").decode().splitlines()[1:]]
    assert [(route[0], route[2]) for route in routes] == [(host.interface, "00000000")]
    assert routes[0][1] != "00000000"


def test_a_cut_link_parts_the_hosts_until_it_is_joined(own_network):
    server, client = own_network.hosts.values()
    serve(client, 7000)
    assert reaches(server, client.address, 7000)
    client.set_link(up=False)
    assert not reaches(server, client.address, 7000, timeout=0.3)
    assert reaches(client, client.address, 7000)
    client.dial(7000).close()
    client.set_link(up=True)
    assert reaches(server, client.address, 7000)


def test_a_reboot_ends_processes_and_mounts_and_keeps_files_and_address(own_network):
    server, client = own_network.hosts.values()
    bystander = serve(server, 7000)
    serve(client, 7000)
    assert reaches(server, client.address, 7000)
    client.spawn(["sleep", "1000"], log="/dev/null", env={"MARK": "1"})
    for place in (paths.DISK, paths.STORE):
        client.write(f"{place}/kept", b"kept")
    bind(client, paths.STORE, f"{paths.DISK}/mounted")
    with client.dial(7000) as connection:
        client.reboot()
        assert read_all(connection) in (b"", b"bye")
    assert client.processes("MARK") == []
    assert f"{paths.DISK}/mounted" not in client.mountinfo()
    assert client.read(f"{paths.DISK}/kept") == client.read(f"{paths.STORE}/kept") == b"kept"
    assert server.wait(bystander, 0) is None
    serve(client, 7000)
    assert reaches(server, client.address, 7000)


def test_no_pid_from_before_a_reboot_is_given_out_again(own_network):
    host = own_network.hosts["client-1"]
    before = int(host.run(["sh", "-c", "for ((i = 0; i < 50; i++)); do (:); done; (echo $BASHPID)"]).stdout)
    host.reboot()
    assert host.spawn(["sleep", "0"], log="/dev/null") > before


def test_clusters_side_by_side_share_no_store_and_no_port(network, own_network):
    first, second = network.hosts["client-1"], own_network.hosts["client-1"]
    first.write(f"{paths.STORE}/first", b"1")
    serve(first, 7004)
    assert second.read(f"{paths.STORE}/first") == b""
    assert not reaches(own_network.hosts["server-1"], first.address, 7004, timeout=0.3)
    serve(second, 7004)


@pytest.mark.parametrize("name", ["nomad", "a patched one"])
def test_a_build_is_a_file_in_its_folder_not_a_mount(backend, tmp_path, name):
    binary = tmp_path / name
    binary.write_text(f"#!{paths.BUNDLE}/bin/sh\necho {name}\n")
    binary.chmod(0o755)
    build = Build("1.9.7", hashlib.sha256(binary.read_bytes()).hexdigest(), "path", name, binary)
    backend.prepare([build])
    with closing(backend.start(NODES[1:], [build])) as network:
        host = network.hosts["client-1"]
        assert host.run([paths.nomad(build.sha256)]).stdout == f"{name}\n"
        assert f" {paths.nomad(build.sha256)} " not in host.mountinfo()  # Nomad 1.11 could start no task.


def test_close_ends_calls_and_connections_in_other_threads(own_network):
    host = own_network.hosts["client-1"]
    serve(host, 7000)
    with ThreadPoolExecutor() as pool, host.dial(7000) as connection:
        running = pool.submit(host.run, ["sleep", "1000"], env={"MARK": "1"}, timeout=1000)
        until(lambda: host.processes("MARK"), "the program")
        own_network.close()
        with pytest.raises(HostLost):
            running.result(30)
        assert read_all(connection) in (b"", b"bye")
    own_network.close()
    for call in (host.mountinfo, host.reboot, lambda: host.dial(7000), lambda: host.set_link(up=True)):
        with pytest.raises(HostLost):
            call()


def test_a_host_whose_helper_dies_is_lost_alone(own_network):
    server, client = own_network.hosts.values()
    with pytest.raises(HostLost, match="client-1"):
        client.run(["sh", "-c", "kill -9 $PPID; sleep 1000"])
    with pytest.raises(HostLost, match="client-1"):
        client.clock()
    assert server.run(["sh", "-c", ":"]).status == 0


def test_a_closed_backend_has_closed_its_networks_and_starts_no_more(new_backend):
    backend = new_backend()
    backend.prepare([])
    assert backend.capacity() >= 1
    assert backend.architecture in ("amd64", "arm64")
    network = backend.start(NODES, [])
    backend.close()
    with pytest.raises(HostLost):
        network.hosts["client-1"].clock()
    with pytest.raises(HarnessError, match="closed"):
        backend.start(NODES, [])


def test_a_wait_for_a_write_ends_at_a_write_even_one_that_came_before_it(own_network):
    host, patterns = own_network.hosts["server-1"], [f"{paths.DISK}/*.db"]
    host.write(f"{paths.DISK}/a.db", b"one")
    host.await_write(patterns, 3000)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(host.await_write, patterns, 3000)
        assert not wait([waiting], timeout=0.5).done
        host.write(f"{paths.DISK}/a.db", b"another")
        waiting.result(60)


def test_a_plugin_that_was_handed_over_serves_until_its_task_is_killed(own_network):
    host, endpoint = own_network.hosts["client-1"], {"CSI_ENDPOINT": f"unix://{paths.DISK}/csi.sock"}
    script, flags = f"{paths.CODE}/mountproof_plugin/%s.py", ["--store", paths.STORE, "--node", "é", "--type", "node"]
    argv = [paths.PYTHON, "-IS", script % "hand_over", paths.PLUGIN_STARTER, "serve", *flags]
    task = host.spawn(argv, log=f"{paths.DISK}/log", env=endpoint)

    def is_served(seconds):
        return host.run([paths.PYTHON, "-IS", script % "wait", seconds], env=endpoint, timeout=90).status == 0

    assert is_served("60"), host.read(f"{paths.DISK}/log")
    host.signal(task, "SIGKILL")
    until(lambda: not is_served("0"), "the plugin to end")
    failed = host.run([*argv, "--view", "/", "--host-dir", "/tmp"], env=endpoint)
    assert failed.status == 1
    assert "is not on a shared mount" in failed.stderr
