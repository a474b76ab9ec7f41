import pytest

from mountproof.build import Build
from mountproof.errors import BadInput
from mountproof.runner.go_coverage import require_counters, require_instrumented


def build(path, content):
    path.write_bytes(content)
    return Build("2.0.5", "a" * 64, "path", path.name, path)


def test_one_instrumented_build_is_enough(tmp_path):
    plain, instrumented = build(tmp_path / "plain", b"ELF"), build(tmp_path / "cover", b"warning: GOCOVERDIR not set")
    require_instrumented([plain, instrumented])
    with pytest.raises(BadInput, match="plain can write no coverage counters; build Nomad with `go build -cover`"):
        require_instrumented([plain])


def test_a_run_that_collected_no_counters_is_refused(tmp_path):
    (tmp_path / "covmeta.1").touch()
    with pytest.raises(BadInput, match="no agent wrote coverage counters"):
        require_counters(tmp_path)
    (tmp_path / "covcounters.1.2.3").touch()
    require_counters(tmp_path)
