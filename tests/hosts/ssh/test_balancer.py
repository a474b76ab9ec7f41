from mountproof.hosts.ssh.balancer import Balancer


def test_machines_fill_by_their_size():
    balancer = Balancer({"small": 2, "large": 6})
    assert sorted(balancer.acquire() for _ in range(balancer.capacity)) == ["large"] * 6 + ["small"] * 2


def test_one_case_at_a_time_still_reaches_every_machine():
    balancer, taken = Balancer({"a": 1, "b": 9}), []
    for _ in range(4):
        taken.append(balancer.acquire())
        balancer.release(taken[-1])
    assert taken == ["a", "b", "a", "b"]


def test_a_machine_that_failed_is_used_only_when_all_have():
    balancer = Balancer({"a": 1, "b": 1})
    balancer.mark_failed("a")
    assert [balancer.acquire(), balancer.acquire()] == ["b", "b"]
    balancer.mark_failed("b")
    assert balancer.acquire() == "a"
