import math

import pytest

from mountproof.cli.display import Forecast


@pytest.mark.parametrize(("until", "left"), [(math.inf, "about 6 minutes"), (150, "under a minute")])
def test_the_rest_goes_at_the_pace_so_far_until_the_budget_is_spent(until, left):
    forecast = Forecast({"a": 5, "b": 5, "c": 30}, until, iter([0, 10, 120, 130]).__next__)
    assert forecast.after("a") is None
    assert forecast.after("b") == f"2 of 3 cases have ended, with {left} to go"
    assert forecast.after("c") is None


def test_the_first_few_cases_of_a_long_run_give_no_forecast():
    forecast = Forecast({"a": 1, "b": 9, "c": 90}, math.inf, iter([0, 70, 80]).__next__)
    assert forecast.after("a") is None
    assert forecast.after("b") == "2 of 3 cases have ended, with about 12 minutes to go"
