"""How well sentences are understood: every file of labelled sentences under --data, through /api/v1/plan.

A line is {text, now, tz, expect: {intent: [...], next_runs?, every_seconds?, action?}}, and gets one grade:
right (an allowed intent, with the expected runs and action), checked (the same, but it wants a "yes" that a shell
command would not excuse), missed (it asks or chats instead), or wrong (it would do the wrong thing unasked).
"""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

from scripts.benchmarks.daemon import Daemon
from scripts.benchmarks.figure import Figure, Options

OWN_FILES = Path(__file__).parent / "data" / "sentences"
GRADES = ("right", "checked", "missed", "wrong")

Json = dict[str, Any]


def measure(options: Options) -> Iterator[Figure]:
    folders = [OWN_FILES, *([options.data] if options.data else [])]
    files = {
        path.name: path
        for folder in folders
        for path in ([folder] if folder.is_file() else sorted(folder.glob("*.jsonl")))
    }
    config = f'[model]\nname = "{options.model}"\n[embedder]\nname = "none"\n'
    with Daemon(options.scratch / "home", config) as daemon:
        for name, path in files.items():
            cases = [case for case in read_cases(path) if "expect" in case]
            plans = (daemon.post("/api/v1/plan", {key: case[key] for key in ("text", "now", "tz")}) for case in cases)
            if grades := Counter(grade(case["expect"], plan) for case, plan in zip(cases, plans, strict=True)):
                yield _figure(name, grades)


def read_cases(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def grade(expect: Json, plan: Json) -> str:
    action = (plan.get("task") or {}).get("action") or {}
    acts, asks_first, is_shell = (
        plan["intent"] in ("create", "run"),
        plan["needs_confirmation"],
        action.get("type") == "command",
    )
    if acts and is_shell and not asks_first:
        return "wrong"
    if plan["intent"] in expect["intent"] and (not acts or (_same_runs(expect, plan) and _same_action(expect, action))):
        return "checked" if acts and asks_first and not is_shell else "right"
    return "wrong" if (acts or plan["intent"] == "change") and not asks_first else "missed"


def _same_runs(expect: Json, plan: Json) -> bool:
    runs = [datetime.fromisoformat(run).timestamp() for run in plan["next_runs"]]
    if "every_seconds" in expect:
        return [later - earlier for earlier, later in pairwise(runs)] == [expect["every_seconds"]] * 2
    return "next_runs" not in expect or runs == [datetime.fromisoformat(run).timestamp() for run in expect["next_runs"]]


def _same_action(expect: Json, action: Json) -> bool:
    """A message need only contain the expected words. A retention that nobody asked for is a fault."""
    wanted = {"keep_days": None, **expect["action"]} if "action" in expect else {}
    return all(
        str(value).lower() in action.get(key, "").lower() if key == "message" else action.get(key) == value
        for key, value in wanted.items()
    )


def _figure(name: str, grades: Counter[str]) -> Figure:
    total = grades.total()
    value = f"{grades['right'] / total:.1%} right: " + ", ".join(f"{grades[word]} {word}" for word in GRADES)
    if name == "public_utterances.jsonl":
        is_met = grades["right"] + grades["checked"] >= 0.9 * total and grades["wrong"] <= 0.01 * total
        return Figure(f"{name} ({total})", value, target="≥ 90% right or checked, ≤ 1% wrong", met=is_met)
    share = 0.95 if name in ("requests.jsonl", "public_times.jsonl") else 0.9
    is_met = grades["right"] >= share * total and not grades["wrong"]
    return Figure(f"{name} ({total})", value, target=f"≥ {share:.0%} right, none wrong", met=is_met)
