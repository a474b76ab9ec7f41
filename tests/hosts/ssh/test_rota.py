from mountproof.hosts.ssh.rota import Rota


def test_machines_fill_by_their_size():
    rota = Rota({"small": 2, "large": 6})
    assert sorted(rota.take() for _ in range(rota.capacity)) == ["large"] * 6 + ["small"] * 2


def test_one_case_at_a_time_still_reaches_every_machine():
    rota, taken = Rota({"a": 1, "b": 9}), []
    for _ in range(4):
        taken.append(rota.take())
        rota.give_back(taken[-1])
    assert taken == ["a", "b", "a", "b"]


def test_a_machine_that_failed_is_used_only_when_all_have():
    rota = Rota({"a": 1, "b": 1})
    rota.pass_over("a")
    assert [rota.take(), rota.take()] == ["b", "b"]
    rota.pass_over("b")
    assert rota.take() == "a"
