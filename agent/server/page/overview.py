"""The overview and the chat."""

from fastapi import APIRouter, Response

from agent.daemon.status import read_status
from agent.server.page.rendering import PageRoute, View
from agent.store.tasks import TaskStore

router = APIRouter(route_class=PageRoute)


@router.get("/")
def overview(view: View) -> Response:
    hearth, tasks = view.hearth, TaskStore(view.hearth.database)
    status, runs = read_status(hearth, running=True), hearth.runs.latest(8)
    shown = {run.task_id for run in runs} | {item.task_id for item in status.upcoming}
    return view.render(
        "overview", status=status, runs=runs, tasks={key: tasks.find(key, deleted_too=True) for key in shown}
    )


@router.get("/chat")
def chat(view: View) -> Response:
    return view.render("chat")
