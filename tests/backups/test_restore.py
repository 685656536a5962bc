import json
import shutil

import pytest

from agent.actions.backup.errors import BackupError
from agent.actions.backup.restore import restore
from agent.core.task import TaskSpec
from tests.backups.rig import FILES, tree, write


@pytest.fixture
def bring_back(local_rig):
    local_rig.back_up()
    return lambda *arguments: restore(local_rig.series, local_rig.series.versions()[-1], *arguments)


def test_restore_never_overwrites_unless_told_to(bring_back, tmp_path):
    mine = {"a.txt": b"mine", "b.txt": b"second", "other": b"kept"}
    write(target := tmp_path / "target", mine)
    with pytest.raises(BackupError, match="already exists and differs"):
        bring_back(target)
    assert tree(target) == mine
    assert bring_back(target, ".", "keep").kept == ["a.txt"]
    assert tree(target) == FILES | mine
    assert bring_back(target, ".", "overwrite").files == 1
    assert tree(target) == mine | FILES


def test_restore_does_not_write_through_a_link(bring_back, tmp_path):
    write(elsewhere := tmp_path / "elsewhere", {"春节 2027.jpg": b"unrelated"})
    (target := tmp_path / "target").mkdir()
    (target / "相册").symlink_to(elsewhere)
    bring_back(target, ".", "overwrite")
    assert (tree(target), tree(elsewhere)) == (FILES, {"春节 2027.jpg": b"unrelated"})


def test_a_damaged_copy_never_replaces_a_file(bring_back, local_rig, tmp_path):
    write(local_rig.newest, {"a.txt": b"f1rst"})
    write(target := tmp_path / "target", {"a.txt": b"mine"})
    assert bring_back(target, ".", "overwrite").lost == ["a.txt"]
    assert tree(target) == FILES | {"a.txt": b"mine"}


def test_one_folder_can_be_restored(bring_back, tmp_path):
    bring_back(tmp_path / "target", "相册/旧/")
    assert tree(tmp_path / "target") == {"相册/旧/空": b""}
    with pytest.raises(BackupError, match="holds no"):
        bring_back(tmp_path / "target", "../x")


def test_a_backup_made_from_one_sentence_restores_byte_for_byte(rig, daemon, tmp_path):
    daemon.environment |= {"RCLONE_CONFIG": str(rig.on_disk.parents[2] / "rclone.conf")}
    daemon.start()
    daemon.say(f"每周五下午三点把 {rig.source} 备份到 {rig.options['destination']} ，保留30天")
    if not daemon.get("/api/v1/tasks")["tasks"]:
        daemon.say("是")
    [task] = daemon.get("/api/v1/tasks")["tasks"]
    daemon.api.patch(f"/api/v1/tasks/{task['id']}", json={"action": rig.options}).raise_for_status()
    daemon.post(f"/api/v1/tasks/{task['id']}/run")
    run = daemon.finished_run(task["id"])
    assert (run["status"], run["metrics"]["files"]) == ("succeeded", 4), run
    assert "4 个文件" in daemon.get("/api/v1/notifications")["notifications"][0]["text"]
    assert daemon.cli("backup", "verify", task["id"]).returncode == 0

    # As on a new machine: by the destination alone.
    daemon.environment["HEARTH_HOME"] = str(tmp_path / "new-home")
    [listed] = json.loads(daemon.cli("backup", "list", rig.options["destination"], "--json").stdout)["backups"]
    assert [version["files"] for version in listed["versions"]] == [4]
    assert daemon.cli("backup", "restore", rig.options["destination"], "--to", str(tmp_path / "back")).returncode == 0
    assert tree(tmp_path / "back") == FILES


def test_a_refusal_alerts_and_is_accepted_by_command(hearth, make_rig, daemon):
    rig = make_rig("snapshots")
    hearth.tasks.create(TaskSpec(id="photos", trigger={"type": "manual"}, action={"type": "backup", **rig.options}))

    def run():
        hearth.runner.run(queued := hearth.tasks.run_now("photos"))
        return hearth.runs.get(queued.id).status

    assert run() == "succeeded"
    assert "nothing to accept" in daemon.cli("backup", "accept", "photos").stderr
    shutil.rmtree(rig.source / "相册")
    (rig.source / "a.txt").unlink()
    assert run() == "failed"
    assert "has lost most of its files" in hearth.outbox.recent(1)[0].text
    assert daemon.cli("backup", "accept", "photos").returncode == 0
    assert run() == "succeeded"


def test_a_copy_that_hangs_times_out_and_adds_no_version(hearth, make_rig, wrap):
    rig = make_rig("snapshots")
    wrap("rsync", "sleep 600")
    spec = TaskSpec(id="photos", trigger={"type": "manual"}, action={"type": "backup", **rig.options}, timeout=3)
    hearth.runner.run(queued := hearth.tasks.run_now(hearth.tasks.create(spec).id))
    assert hearth.runs.get(queued.id).status == "timed_out"
    assert rig.series.versions() == []
