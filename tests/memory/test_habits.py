import random

import pytest

from tests.builders import add, command
from tests.memory.rig import failed, ok, play


def tunable(hearth, parameters=None, **rules):
    habits = {"parameters": parameters or {"workers": [8, 4, 2]}, "metric": "cost", "window_hours": 12, **rules}
    return add(hearth, action=command("job"), habits=habits, summarize="never")


def practise(hearth, task, runs, cost):
    """`cost` gives the metric for a setting, or None for a failure. Returns the settings tried."""

    def job(notes):
        value = cost(**notes.parameters)
        return failed() if value is None else ok(metrics={"cost": value})

    return [play(hearth, task, job)[1].parameters for _ in range(runs)]


def learned(hindsight, task):
    return {
        habit.window: (habit.current.status, *habit.current.setting.values()) for habit in hindsight.habits(task.id)
    }


def test_each_window_learns_its_own_value(hearth, hindsight):
    task = tunable(hearth)
    tried = practise(hearth, task, 30, lambda workers: {"8": 10, "4": 12, "2": 5}[workers])
    hearth.clock.advance(hours=6)
    practise(hearth, task, 20, lambda workers: 80 / int(workers))
    assert learned(hindsight, task) == {"00:00-12:00": ("promoted", "2"), "12:00-24:00": ("default", "8")}
    assert {setting["workers"] for setting in tried} == {"8", "4", "2"}


def test_promotion_takes_ten_confirming_runs(hearth, hindsight):
    task, tried = tunable(hearth, {"workers": [8, 2]}), []
    while learned(hindsight, task) != {"00:00-12:00": ("promoted", "2")}:
        tried += practise(hearth, task, 1, lambda workers: int(workers))
        assert len(tried) < 30
    current = hindsight.habits(task.id)[0].current
    assert (tried.count({"workers": "2"}), current.confirmations, current.baseline) == (10, 10, 8)


@pytest.mark.parametrize("cost_now", [20, None])
def test_a_value_that_stops_working_is_demoted(hearth, hindsight, cost_now):
    task = tunable(hearth, {"workers": [8, 2]})
    practise(hearth, task, 20, lambda workers: int(workers))
    practise(hearth, task, 3, lambda workers: cost_now)
    [habit] = hindsight.habits(task.id)
    assert (habit.current.setting, habit.others[0].status) == ({"workers": "8"}, "demoted")


@pytest.mark.parametrize("seed", range(3))
def test_noise_is_dropped(hearth, hindsight, seed):
    task, chance = tunable(hearth), random.Random(seed)
    practise(hearth, task, 40, lambda workers: chance.gauss(10, 2))
    [habit] = hindsight.habits(task.id)
    assert [trial.status for trial in (habit.current, *habit.others)] == ["default", "dropped", "dropped"]


def test_a_dropped_value_gets_another_chance_after_a_month(hearth, hindsight):
    task = tunable(hearth, {"workers": [8, 2]})
    practise(hearth, task, 10, lambda workers: 1)
    hearth.clock.advance(days=31)
    practise(hearth, task, 20, lambda workers: 1 if workers == "8" else 0.5)
    assert learned(hindsight, task) == {"00:00-12:00": ("promoted", "2")}


def test_two_parameters_are_climbed_one_at_a_time(hearth, hindsight):
    task = tunable(hearth, {"size": [1, 2], "mode": ["slow", "fast"]}, goal="maximize")
    practise(hearth, task, 45, lambda size, mode: int(size) * (3 if mode == "fast" else 1))
    assert learned(hindsight, task) == {"00:00-12:00": ("promoted", "2", "fast")}


def test_a_default_that_only_fails_is_replaced(hearth, hindsight):
    task = tunable(hearth, {"workers": [8, 2]})
    practise(hearth, task, 20, lambda workers: None if workers == "8" else 5)
    assert learned(hindsight, task) == {"00:00-12:00": ("promoted", "2")}


def test_a_value_that_is_no_longer_allowed_is_never_used(hearth, hindsight):
    task = tunable(hearth, {"workers": [8, 2]})
    practise(hearth, task, 20, lambda workers: int(workers))
    hearth.tasks.update(task.id, {"habits": {"parameters": {"workers": [6, 4]}}})
    assert {setting["workers"] for setting in practise(hearth, task, 6, lambda workers: 1)} == {"6", "4"}
