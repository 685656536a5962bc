import pytest
from prometheus_client.parser import text_string_to_metric_families

from agent.core.caller import Caller
from tests.builders import HOURLY, MANUAL, REMINDER, add, command, run_now, tick

CHAT = {"messages": [{"role": "user", "content": "what is scheduled?"}]}


def bearer(hearth, *caller):
    return {"Authorization": f"Bearer {hearth.tokens.add(Caller(*caller), hearth.clock.now())}"}


def test_a_task_lives_its_whole_life_over_rest(client, hearth):
    task = {"id": "照片", "trigger": {"type": "cron", "expr": "0 15 * * 5", "tz": "Asia/Shanghai"}, "action": REMINDER}
    created = client.post("/api/v1/tasks", json=task)
    assert (created.status_code, created.json()["next_runs"][0]) == (201, "2027-01-08T15:00:00+08:00")
    assert client.post("/api/v1/tasks", json=created.json()).status_code == 409
    assert client.patch("/api/v1/tasks/照片", json={"status": "paused"}).json()["next_runs"] == []
    assert len(client.post("/api/v1/tasks/照片/resume").json()["next_runs"]) == 3
    started = client.post("/api/v1/tasks/照片/run")
    assert (started.status_code, started.json()["status"]) == (202, "queued")
    tick(hearth)
    (run,) = client.get("/api/v1/tasks/照片/runs").json()["runs"]
    assert run == client.get(f"/api/v1/runs/{started.json()['id']}").json()
    assert {"goal", "status", "parameters", "at", "result", "lesson", "preferences", "written_by"} <= set(
        run["summary"]
    )
    assert client.get("/api/v1/notifications").json()["notifications"][0]["text"] == "stretch"
    assert client.delete("/api/v1/tasks/照片").status_code == 204
    assert client.get("/api/v1/tasks/照片").status_code == 404
    assert client.get("/api/v1/tasks").json() == {"tasks": []}
    assert client.post("/api/v1/tasks", json=task).status_code == 201


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (
            '{"trigger": {"type": "cron", "expr": "x"}, "action": {"type": "notify", "message": "a"}}',
            422,
            "five fields",
        ),
        ('{"trigger": {"type": "manual"}}', 422, "action: Field required"),
        ("{", 400, "not usable JSON"),
        ('{"id": "\\ud800"}', 400, "not usable JSON"),
        ("[" * 5000, 400, "200 levels"),
        (" " * 4_000_001, 413, "4,000,000 bytes"),
    ],
    ids=range(6),
)
def test_a_bad_body_gets_a_clear_refusal(client, body, status, cause):
    response = client.post("/api/v1/tasks", content=body)
    assert response.status_code == status
    assert cause in response.json()["error"]


def test_every_route_but_health_needs_a_token(client):
    paths = client.get("/openapi.json").json()["paths"]
    for wrong in ("", "Bearer wrong", "Basic abc"):
        answers = {
            path: client.request(method, path, headers={"Authorization": wrong}).status_code
            for path, methods in paths.items()
            for method in methods
        }
        assert answers.pop("/health") == 200
        assert set(answers.values()) == {401}


def test_a_chat_token_talks_and_reaches_no_admin_route(client, hearth):
    headers = bearer(hearth, "kitchen", "chat", "kitchen")
    assert client.post("/v1/chat/completions", json=CHAT, headers=headers).status_code == 200
    task = add(hearth, action=command("true"))
    for path in ("/api/v1/status", "/api/v1/tasks", f"/api/v1/tasks/{task.id}/runs", "/metrics", "/"):
        assert client.get(path, headers=headers).status_code == 403
    for path in ("/api/v1/tasks", f"/api/v1/tasks/{task.id}/run", "/api/v1/recall", "/api/v1/memories"):
        assert client.post(path, json={}, headers=headers).status_code == 403
    hearth.tokens.revoke("kitchen")
    assert client.post("/v1/chat/completions", json=CHAT, headers=headers).status_code == 401


def test_a_run_token_starts_and_reads_only_its_task(client, hearth):
    add(hearth, action=command("true"), id="mine")
    other_run = run_now(hearth, add(hearth, id="other"))
    headers = bearer(hearth, "automation", "run", "automation", "mine")
    run = client.post("/api/v1/tasks/mine/run", headers=headers).json()
    assert client.get(f"/api/v1/runs/{run['id']}", headers=headers).status_code == 200
    refused = [
        client.post("/api/v1/tasks/other/run", headers=headers),
        client.get(f"/api/v1/runs/{other_run.id}", headers=headers),
        client.patch("/api/v1/tasks/mine", json={"trigger": HOURLY}, headers=headers),
        client.post("/api/chat", json=CHAT, headers=headers),
    ]
    assert [response.status_code for response in refused] == [403] * 4
    assert headers["Authorization"].split()[1].encode() not in b"".join(
        p.read_bytes() for p in hearth.home.root.glob("*.db*")
    )


def test_named_tokens_are_rate_limited_and_the_admin_token_is_not(client, hearth):
    headers = bearer(hearth, "kitchen", "chat", "kitchen")
    responses = [client.get("/api/version", headers=headers) for _ in range(61)]
    assert [response.status_code for response in responses] == [200] * 60 + [429]
    assert 0 < int(responses[-1].headers["Retry-After"]) <= 60
    assert {client.get("/api/version").status_code for _ in range(70)} == {200}


def test_a_full_disk_is_named_and_loses_nothing(client, hearth, monkeypatch):
    from agent.store import database

    kept, connect = add(hearth), database.connect

    def connect_to_full_disk(*arguments):
        connection = connect(*arguments)
        connection.pragma("max_page_count", 1)
        return connection

    monkeypatch.setattr(database, "connect", connect_to_full_disk)
    response = client.post("/api/v1/tasks", json={"trigger": MANUAL, "action": REMINDER | {"message": "x" * 20_000}})
    assert response.status_code == 507
    assert "disk is full" in response.json()["error"]
    assert hearth.tasks.all() == [kept]


def test_metrics_count_runs_and_tokens_and_are_all_named_hearth(client, hearth, model):
    run_now(hearth, add(hearth, action=command("false")))
    model.replies.append("A title")
    client.post("/v1/chat/completions", json=CHAT | {"model": "hearth-plain"})
    samples = [s for family in text_string_to_metric_families(client.get("/metrics").text) for s in family.samples]
    values = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert all(sample.name.startswith("hearth_") for sample in samples)
    assert values["hearth_runs_total", "command", "failed"] == 1
    assert values["hearth_model_tokens_total", "written"] == 1
    assert values["hearth_queue_depth", "summaries"] == 1
    assert values["hearth_memories", "active"] >= 1
