"""Searching and correcting memories, and the preview of tonight's cleanup."""

from typing import Annotated

from fastapi import APIRouter, Form, Path, Response

from agent.core.errors import ConflictError
from agent.server.page.rendering import Flash, PageRoute, View
from agent.tasks.cleanup import SNAPSHOTS_KEPT

router = APIRouter(prefix="/memory", route_class=PageRoute)

MemoryId = Annotated[int, Path(ge=0, lt=2**63)]
Version = Annotated[int, Form(ge=0, lt=2**63)]


@router.get("")
def search(view: View, q: str = "") -> Response:
    hindsight = view.hearth.hindsight
    memories = [found.memory for found in hindsight.search(q, k=30)] if q.strip() else hindsight.browse()
    return view.render("memories", query=q, memories=memories, pools=hindsight.stats().pools)


@router.get("/cleanup")
def preview_cleanup(view: View) -> Response:
    cleanup = view.hearth.cleanup
    return view.render("cleanup", report=cleanup.run(cleanup.next_time(view.hearth.clock.now()), dry_run=True))


@router.get("/{memory_id}")
def show(view: View, memory_id: MemoryId) -> Response:
    hindsight = view.hearth.hindsight
    memory, history = hindsight.get(memory_id), hindsight.history(memory_id)
    return view.render("memory", memory=memory, history=history, snapshots_kept=SNAPSHOTS_KEPT)


@router.post("/{memory_id}")
def edit(view: View, memory_id: MemoryId, text: Annotated[str, Form()], version: Version) -> Response:
    text = text.replace("\r\n", "\n")
    with view.hearth.database.transaction():
        if view.hearth.hindsight.get(memory_id).version != version:
            raise ConflictError(view.say("memory_edited_meanwhile", text=text))
        view.hearth.hindsight.edit(memory_id, text)
    return view.redirect(f"/memory/{memory_id}", Flash(view.say("saved")))


@router.post("/{memory_id}/pin")
def pin(view: View, memory_id: MemoryId, pinned: Annotated[bool, Form()]) -> Response:
    view.hearth.hindsight.pin(memory_id, pinned)
    return view.redirect(f"/memory/{memory_id}")


@router.post("/{memory_id}/rollback")
def roll_back(view: View, memory_id: MemoryId, version: Version) -> Response:
    view.hearth.hindsight.rollback(memory_id, version)
    return view.redirect(f"/memory/{memory_id}", Flash(view.say("saved")))


@router.post("/{memory_id}/forget")
def forget(view: View, memory_id: MemoryId) -> Response:
    view.hearth.hindsight.forget(memory_id)
    return view.redirect("/memory", Flash(view.say("forgotten")))
