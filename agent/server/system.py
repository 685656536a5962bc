"""REST: health, status, metrics and notices."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from agent.daemon.status import Status, read_status
from agent.server.access import Admin, Parts
from agent.store.outbox import Notice

router = APIRouter()


@router.get("/health")
async def health(hearth: Parts) -> dict[str, str]:
    """Answers without a worker thread, however busy those are."""
    return {"status": "ok", "model": hearth.model.status().state, "embedder": hearth.embedder.status().state}


@router.get("/api/v1/status")
def status(hearth: Parts, _: Admin) -> Status:
    return read_status(hearth, running=True)


@router.get("/api/v1/notifications")
def notifications(
    hearth: Parts, _: Admin, limit: Annotated[int, Query(ge=1, le=1000)] = 200
) -> dict[str, list[Notice]]:
    return {"notifications": hearth.outbox.recent(limit)}


@router.get("/metrics", response_class=Response)
def metrics(request: Request, _: Admin) -> Response:
    return Response(request.app.state.metrics.render(), media_type=CONTENT_TYPE_LATEST)
