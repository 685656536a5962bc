"""A made-up house for the tests that need no Core."""

from agent.homeassistant.entities import Entity, House, Listing

LIVING_ROOM, KITCHEN = ("Living Room", "Ground Floor"), ("Kitchen", "Ground Floor")
BEDROOM, OFFICE = ("Bedroom", "Upstairs"), ("Office", "Upstairs")
CELSIUS = {"device_class": "temperature", "unit_of_measurement": "°C"}
AC = {"hvac_modes": ["off", "cool", "dry"], "min_temp": 16, "max_temp": 30, "temperature": 22}


def entity(entity_id, name, state="off", places=(), aliases=(), exposed=True, **attributes):
    return Entity(entity_id, state, {"friendly_name": name, **attributes}, Listing(exposed, aliases, places))


ENTITIES = [
    entity("light.desk_lamp", "Desk Lamp", places=OFFICE, aliases=("Reading Light",)),
    entity("light.kitchen_ceiling", "Ceiling Light", "on", KITCHEN, brightness=128),
    entity("light.counter", "Counter Strip", places=KITCHEN),
    entity("light.bedroom_ceiling", "Ceiling Light", places=BEDROOM),
    entity("light.night", "Night Light", places=BEDROOM),
    entity("light.entrance", "玄关灯"),
    entity("light.hidden", "Attic Light", exposed=False),
    entity("switch.fan_plug", "Fan Plug"),
    entity("switch.washer", "Washer Plug", "on"),
    entity("switch.coffee", "Coffee Machine"),
    entity("switch.dead", "Heater Plug", "unavailable"),
    entity("fan.ceiling", "Ceiling Fan", places=BEDROOM, percentage_step=100 / 3),
    entity("climate.living_room_ac", "Living Room AC", **AC),
    entity("climate.office", "Thermostat", "heat", OFFICE, hvac_modes=["off", "heat"], current_temperature=19.5),
    entity("cover.blinds", "Blinds", "closed", KITCHEN, device_class="blind"),
    entity("cover.left", "左窗帘", "open", ("客厅",), device_class="curtain"),
    entity("cover.right", "右窗帘", "open", ("客厅",), device_class="curtain"),
    entity("cover.garage", "Garage Door", "closed", device_class="garage"),
    entity("lock.front", "Front Door", "locked"),
    entity("lock.back", "Back Door", "locked"),
    entity("alarm_control_panel.house", "House Alarm", "disarmed"),
    entity("vacuum.robot", "Robbie", "docked"),
    entity("scene.movie", "Movie Night", "unknown"),
    Entity("scene.welcome", "unknown", {"friendly_name": "Welcome", "entity_id": ["lock.back"]}, Listing(True)),
    entity("script.bedtime", "Bedtime"),
    entity("sensor.living_room", "Living Room Temperature", "22.0", **CELSIUS),
    entity("sensor.freezer", "Freezer Temperature", "-18", KITCHEN, **CELSIUS),
    entity("sensor.humidity", "Bathroom Humidity", "55", device_class="humidity", unit_of_measurement="%"),
    entity("sensor.washer", "Washer Power", "410", device_class="power", unit_of_measurement="W"),
    entity("sensor.phone", "Phone Battery", "60", device_class="battery", unit_of_measurement="%"),
    entity("binary_sensor.window", "Bedroom Window", device_class="window"),
    entity("binary_sensor.hall", "Hallway Motion", device_class="motion"),
]
HOUSE = House({entity.id: entity for entity in ENTITIES})
