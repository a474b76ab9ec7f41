"""A fork starts as a program that was executed would."""

import subprocess
import sys

import pytest

FORK = """
import os
from mountproof.hosts.inside import forks

def closerange(first, end, real=os.closerange):
    print(end, flush=True)
    real(first, end)

os.closerange = closerange
os.dup2(1, 3), os.dup2(1, 200)
forks.become("program", lambda: print(*sorted(os.listdir("/proc/self/fd")), flush=True), keep=3)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_fork_closes_what_it_inherited_and_does_not_count_up_to_the_limit():
    end, left = subprocess.check_output([sys.executable, "-c", FORK], text=True).splitlines()
    assert end == "201"
    assert left == "0 1 2 3 4"  # The last is the listing's own.
