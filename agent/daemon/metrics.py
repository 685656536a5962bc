"""Prometheus metrics. Counters follow the trace events; gauges are read when scraped."""

from collections.abc import Iterator
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from agent.daemon.parts import Hearth
from agent.daemon.status import queue_depths
from agent.store.tasks import TaskStore

_SECONDS = (0.1, 0.5, 1, 5, 15, 60, 300, 1800, 7200)


class Metrics(Collector):
    def __init__(self, hearth: Hearth) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._hearth = hearth
        self._registry = registry = CollectorRegistry()
        self._runs = Counter("hearth_runs", "Finished runs", ["action", "status"], registry=registry)
        self._run_seconds = Histogram(
            "hearth_run_duration_seconds", "How long runs took", ["action"], buckets=_SECONDS, registry=registry
        )
        self._tools = Counter("hearth_tool_calls", "The model's tool calls", ["tool", "outcome"], registry=registry)
        self._model_seconds = Histogram(
            "hearth_model_latency_seconds", "How long model requests took", buckets=_SECONDS, registry=registry
        )
        self._tokens = Counter("hearth_model_tokens", "Tokens read, cached and written", ["kind"], registry=registry)
        self._cache = Counter("hearth_prefix_cache_requests", "Prompt cache hits", ["outcome"], registry=registry)
        for kind in ("read", "cached", "written"):
            self._tokens.labels(kind)
        registry.register(self)
        hearth.tracer.observers.append(self._observe)

    def render(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        hearth = self._hearth
        for name, text, label, values in (
            ("hearth_queue_depth", "Work that is waiting", "queue", queue_depths(hearth)),
            ("hearth_tasks", "Tasks", "status", TaskStore(hearth.database).count_by_status()),
            ("hearth_memories", "Memories", "pool", hearth.hindsight.stats().pools),
        ):
            family = GaugeMetricFamily(name, text, labels=[label])
            for key, value in values.items():
                family.add_metric([key], value)
            yield family

    def _observe(self, kind: str, details: dict[str, Any]) -> None:
        if kind == "finished":
            self._runs.labels(details["action"], details["status"]).inc()
            self._run_seconds.labels(details["action"]).observe(details["seconds"])
        elif kind == "tool":
            self._tools.labels(details["name"], "ok" if details["ok"] else "error").inc()
        elif kind == "model":
            self._model_seconds.observe(details["seconds"])
            self._cache.labels("hit" if details["cached"] else "miss").inc()
            for tokens in ("read", "cached", "written"):
                self._tokens.labels(tokens).inc(details[tokens])
