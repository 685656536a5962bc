import pytest

from agent.actions import home_assistant
from agent.core.caller import Caller
from agent.core.errors import HearthError
from agent.core.task import TaskSpec

SATELLITE = Caller("kitchen", "chat", "guest")


def spec(service, entity, **data):
    action = {"type": "home_assistant", "service": service, "entity": entity, "data": data}
    return TaskSpec(trigger={"type": "manual"}, action=action)


@pytest.fixture
def call(hearth, link, monkeypatch):
    def call(service, entity, *, is_ignored=False, **data):
        monkeypatch.setattr(home_assistant, "_SETTLE_SECONDS", 0.3 if is_ignored else 60)
        monkeypatch.setattr(home_assistant, "_TRAVEL_SECONDS", 0.3)
        run = hearth.tasks.run_now(hearth.tasks.create(spec(service, entity, **data)).id)
        hearth.runner.run(run)
        run = hearth.runs.get(run.id)
        return run.status, run.result

    return call


@pytest.mark.parametrize(
    ("service", "entity", "data", "result"),
    [
        ("light.turn_on", "light.desk_lamp", {}, "Desk Lamp is on."),
        ("Light.Turn_On", "Light.Desk_Lamp", {"brightness": 128}, "Desk Lamp is on, set to 50%."),
        ("switch.toggle", "switch.washer", {}, "Washer Plug is off."),
        ("homeassistant.turn_on", ["switch.fan_plug", "cover.blinds"], {}, "Fan Plug is on. Blinds is open."),
        (
            "climate.set_temperature",
            "climate.living_room_ac",
            {"temperature": 24},
            "Living Room AC is off, set to 24°C.",
        ),
        (
            "climate.turn_on",
            "climate.living_room_ac",
            {"temperature": 24},
            "Living Room AC is on, cooling, set to 24°C.",
        ),
        (
            "light.turn_on",
            ["light.desk_lamp", "light.counter", "light.night", "light.entrance"],
            {},
            "4 devices are on.",
        ),
        ("scene.turn_on", "scene.movie", {}, "Movie Night was activated."),
        ("lock.unlock", "lock.front", {}, "Front Door is unlocked."),
    ],
)
def test_the_result_is_the_state_read_back(call, service, entity, data, result):
    assert call(service, entity, **data) == ("succeeded", result)


@pytest.mark.parametrize(
    ("service", "entity", "cause"),
    [
        ("switch.turn_on", "switch.dead", "Heater Plug is unavailable"),
        ("switch.turn_on", "switch.gone", "no entity switch.gone"),
        ("light.turn_on", "light.hidden", "isn't exposed"),
        ("scene.turn_on", "scene.welcome", "add lock.back to allow_guarded"),
    ],
)
def test_nothing_is_sent_to_a_device_that_is_out_of_reach(call, fake_core, service, entity, cause):
    status, result = call(service, entity)
    assert (status, fake_core.calls) == ("failed", [])
    assert cause in result


@pytest.mark.parametrize(
    ("service", "entity", "state"),
    [
        ("switch.turn_on", "switch.fan_plug", "off"),
        ("switch.turn_off", "switch.washer", "unavailable"),
        ("climate.turn_on", "climate.living_room_ac", "unknown"),
        ("lock.unlock", "lock.front", "jammed"),
        ("cover.open_cover", "cover.garage", "opening"),
    ],
)
def test_a_call_that_is_taken_but_not_obeyed_fails(call, fake_core, service, entity, state):
    fake_core.reactions[entity] = state
    status, result = call(service, entity, is_ignored=True)
    assert status == "failed"
    assert "could not see it work" in result


def test_a_blind_on_its_way_is_reported_as_moving(call, fake_core):
    fake_core.reactions["cover.blinds"] = "opening"
    assert call("cover.open_cover", "cover.blinds") == ("succeeded", "Blinds is opening.")


def test_one_dead_device_fails_the_run_but_not_the_others(call):
    status, result = call("switch.turn_off", ["switch.dead", "switch.washer"])
    assert (status, result) == ("failed", "Heater Plug is unavailable, so nothing was sent to it. Washer Plug is off.")


def test_a_running_thermostat_keeps_its_mode(call, fake_core):
    assert call("climate.turn_on", "climate.office") == ("succeeded", "Thermostat is on, heating.")
    assert fake_core.calls == []


@pytest.mark.parametrize(
    ("service", "entity", "data", "cause"),
    [
        ("homeassistant.restart", "light.desk_lamp", {}, "does not call"),
        ("shell_command.wipe", "light.desk_lamp", {}, "does not call"),
        ("scene.apply", "scene.movie", {"entities": {"lock.back": "unlocked"}}, "does not call"),
        ("lock.unlock", "light.desk_lamp", {}, "does not call"),
        ("light.turn_on", "all", {}, "not an entity id"),
        ("light.turn_on", "light.desk_lamp,light.hidden", {}, "not an entity id"),
        ("light.turn_on", [], {}, "at least one"),
        ("light.turn_on", "light.desk_lamp", {"area_id": "attic"}, "may not be given area_id"),
        ("light.turn_on", "light.desk_lamp", {"brightness": "bright"}, "must be a number"),
        ("climate.set_temperature", "climate.office", {}, "needs data"),
        ("remote.send_command", "remote.tv", {"entity_id": "all"}, "may not be given entity_id"),
        ("lock.unlock", "lock.back", {}, "allow_guarded"),
    ],
)
def test_a_task_that_reaches_too_far_is_not_saved(hearth, service, entity, data, cause):
    with pytest.raises(HearthError, match=cause):
        hearth.tasks.create(spec(service, entity, **data), SATELLITE)
    assert hearth.tasks.all() == []


def test_a_garage_door_needs_the_opt_in_when_the_task_runs(hearth, call, fake_core):
    hearth.config.home_assistant.allow_guarded.remove("cover.garage")
    status, result = call("homeassistant.toggle", "cover.garage")
    assert (status, fake_core.calls) == ("failed", [])
    assert "allow_guarded" in result


def test_an_extra_service_is_not_claimed_to_have_worked(call):
    status, result = call("remote.send_command", "switch.fan_plug", command="power")
    assert status == "succeeded"
    assert "can't be checked" in result
