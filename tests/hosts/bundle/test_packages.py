"""The first build of the bundle, when it goes wrong."""

import os
import signal
import socket
import subprocess
import sys

import pytest

from mountproof.errors import HarnessError
from mountproof.hosts.bundle import runtime

BUILD = """
import signal
from mountproof.hosts.bundle.runtime import runtime_layer
signal.signal(signal.SIGINT, signal.default_int_handler)
runtime_layer("amd64", print)
"""


def test_a_failure_is_an_error_with_its_cause(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(HarnessError, match=r"hosts' programs for linux-64 from conda-forge: .*Not a directory"):
        runtime._fetch_packages("linux-64", tmp_path / "file")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stalled_download_ends_with_the_harness(tmp_path, number):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        proxy.settimeout(60)
        env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        env |= {"MOUNTPROOF_CACHE": str(tmp_path), "HTTPS_PROXY": f"http://127.0.0.1:{proxy.getsockname()[1]}"}
        with subprocess.Popen([sys.executable, "-c", BUILD], env=env) as harness:
            try:
                with proxy.accept()[0] as download:
                    harness.send_signal(number)
                    assert harness.wait(20) == -number
                    download.settimeout(20)
                    while download.recv(4096):
                        pass
            finally:
                harness.kill()
