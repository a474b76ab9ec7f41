from itertools import combinations, product

from mountproof.scenario.load import find_scenarios
from tools.workloads.__main__ import FOLDER, files
from tools.workloads.covering import FACTORS, RULES, Unit, factors_of, units


def is_possible(unit):
    return all(rule(*(getattr(unit, each) for each in factors_of(rule))) for rule in RULES)


def pairs(some):
    return {pair for unit in some for pair in combinations(unit._asdict().items(), 2)}


def test_the_units_have_every_pair_of_values_that_can_go_together():
    chosen = units()
    assert all(map(is_possible, chosen))
    assert pairs(chosen) == pairs(filter(is_possible, (Unit(*values) for values in product(*FACTORS.values()))))


def test_the_catalogue_has_what_the_generator_writes():
    assert {path.name: path.read_text() for path in FOLDER.iterdir()} == dict(files())


def test_a_tag_stands_for_its_scenarios_where_no_scenario_has_that_name():
    for name in ("values-across-upgrade", "readers-and-writers"):
        found = find_scenarios([name])
        assert found
        assert all({name, "generated"} <= set(each.scenario.tags) for each in found)
        assert all(each.argument == each.scenario.name for each in found)
