"""A bisection on real releases, with a second source that lists one more and can't deliver it."""

import json
import os
import subprocess
import sys
import threading

import pytest

from tests.releases.mirror import Mirror

pytestmark = [pytest.mark.root, pytest.mark.cluster, pytest.mark.downloads, pytest.mark.slow]


def test_the_collision_is_fixed_in_the_client_after_1_7_7(tmp_path):
    line = f"bisect staging-collision --bad 1.6.3 --good 1.9.7 --json -j 2 --out {tmp_path}"
    with Mirror() as mirror:
        mirror.files[mirror.publish("1.8.0")] = 503
        threading.Thread(target=mirror.serve_forever, args=[0.01], daemon=True).start()
        env = os.environ | {
            "MOUNTPROOF_MIRROR": mirror.url,
            "MOUNTPROOF_SIGNING_KEY": mirror.fingerprint,
            "no_proxy": "127.0.0.1",
        }
        done = subprocess.run([sys.executable, "-m", "mountproof", *line.split()], env=env, stdout=subprocess.PIPE)
        mirror.shutdown()
    assert done.returncode == 0
    answer = json.loads(done.stdout)
    assert (answer["older"], answer["newer"], answer["role"], answer["change"]) == ("1.7.7", "1.9.7", "client", "fix")
    assert [(each["version"], each["cause"]) for each in answer["untested"]] == [("1.8.0", "unavailable")]
    assert json.loads((tmp_path / "bisect.json").read_text()) == answer
