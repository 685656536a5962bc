import json

import pytest
from typer.testing import CliRunner

from agent.cli.memory import app
from agent.core.errors import HearthError
from scripts.benchmarks.daemon import NO_MODELS
from tests.builders import add, command, run_now
from tests.memory.rig import ok, play


@pytest.fixture
def memory(home):
    home.config.write_text(NO_MODELS)

    def invoke(*arguments, stdin=None):
        result = CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.output) if "--json" in arguments else result.output

    return invoke


def test_a_memory_from_add_to_forget(memory):
    assert memory("add", "The NAS is at 10.0.0.5", "--tag", "net") == "Kept as memory 1: The NAS is at 10.0.0.5\n"
    assert "It was: The NAS is at 10.0.0.5" in memory("add", "The NAS is at 10.0.0.9")
    assert memory("search", "nas", "--json")["results"][0]["text"] == "The NAS is at 10.0.0.9"
    memory("edit", 1, "The NAS is [bold]off[/bold]\x1b[2J")
    assert "[bold]off[/bold][2J" in memory("list", "--tag", "NET")
    memory("rollback", 1, 1)
    memory("pin", 1)
    assert memory("show", 1, "--json").items() >= {"text": "The NAS is at 10.0.0.5", "pinned": True}.items()
    reasons = [version["reason"] for version in memory("history", 1, "--json")["versions"]]
    assert reasons == ["created", "superseded", "edited", "rolled back to version 1"]
    assert "keep a copy for 7 more nights" in memory("forget", 1)
    assert memory("list", "--json") == {"memories": []}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", 5], "no memory 5"),
        (["add", " "], "must not be blank"),
        (["add", "bad \udcff byte"], "text"),
        (["list", "--kind", "dream"], "no kind 'dream'"),
        (["notes", "ghost"], "no task 'ghost'"),
        (["explain", "ghost"], "no trace"),
        (["import", "/no/such/file"], "Can't read"),
        (["export", "/"], "exists, and was left"),
        (["export", "/no/such/file"], "Can't write /no/such/file"),
    ],
)
def test_bad_input_names_its_cause(memory, arguments, cause):
    with pytest.raises(HearthError, match=cause):
        memory(*arguments)


def test_an_export_moves_to_another_home_once(hearth, memory, monkeypatch, tmp_path):
    play(hearth, add(hearth), ok(findings=["发现"]))
    memory("add", "My port is 22", "--pin")
    memory("add", "My port is 2222")
    memory("export", tmp_path / "all.json")
    monkeypatch.setenv("HEARTH_HOME", str(tmp_path / "other"))
    monkeypatch.setenv("HEARTH_EMBEDDER__NAME", "none")
    assert memory("import", tmp_path / "all.json", "--json") == {"added": 3, "known": 0}
    assert memory("import", "-", "--json", stdin=memory("export")) == {"added": 0, "known": 3}
    [found] = memory("search", "port", "--json")["results"]
    assert (found["text"], found["user"], found["pinned"], found["version"]) == ("My port is 2222", "owner", True, 2)
    assert "My port is 22\n" in memory("history", found["id"])


@pytest.mark.parametrize("bad", [{"text": ""}, {"kind": "summary", "data": {"a": 1}}, {"at": "2027-01-01T00:00"}])
def test_a_bad_export_imports_nothing(memory, bad):
    good = {"text": "fine", "at": "2027-01-01T00:00Z"}
    with pytest.raises(HearthError, match=r"memories\.1"):
        memory("import", "-", stdin=json.dumps({"memories": [good, good | bad]}))
    assert memory("list", "--json") == {"memories": []}


def test_notes_and_habits_can_be_read_and_corrected(hearth, memory):
    habits = {"parameters": {"workers": [8, 2]}, "metric": "cost"}
    play(hearth, add(hearth, id="job", habits=habits), ok(checkpoint="7", attention=["fan"], metrics={"cost": 3}))
    assert "fan" in memory("notes", "job")
    notes = memory("notes", "job", "--checkpoint", "9", "--resolve", "fan", "--if-version", 1, "--json")
    assert (notes["version"], notes["checkpoint"], notes["attention"]) == (2, "9", [])
    assert memory("habits", "job").splitlines()[1].split() == ["06:00-12:00", "workers=8", "default", "1", "3"]


def test_explain_shows_what_a_prompt_got_and_left(hearth, model, memory):
    play(hearth, add(hearth, action=command("probe"), id="probe"), ok(findings=["gateway latency hit 900 ms"]))
    task = add(hearth, action={"type": "prompt", "prompt": "Report on gateway latency"})
    hearth.hindsight.edit_notes(task, 0, checkpoint="page 7")
    model.replies = ["The gateway was slow."]
    run = run_now(hearth, task)
    told = memory("explain", run.id, "--json")
    assert told["loaded"]["checkpoint"] == "page 7"
    assert told["recalled"][0]["results"][0]["signals"]["keywords"] > 0
    assert "900 ms" in told["injected"][0]
    assert told["injected"][0] in model.requests[0].messages[-1].content
    assert "The gateway was slow." in told["memories_written"][0]["text"]
    assert [line for line in memory("explain", run.id).splitlines() if line[:1].isupper()] == [
        "Loaded:",
        "Recalled:",
        "Injected:",
        "Written:",
    ]
