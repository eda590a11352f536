"""For load balancers and monitoring. Nothing here needs a key, or says anything of an owner."""

from collections.abc import Iterator
from typing import get_args

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from blockmotif.schema.jobs import JobSpec
from blockmotif.schema.resources import Status
from blockmotif.service import openapi
from blockmotif.service.calls import TheService
from blockmotif.service.problems import Refusal
from blockmotif.store import entries
from blockmotif.store.errors import UnavailableError, is_disk_full
from blockmotif.store.files import require_room
from blockmotif.store.tables import DATASET

_KINDS = [DATASET, *(spec.model_fields["kind"].default for spec in get_args(get_args(JobSpec)[0]))]
_ZEROS = {(kind, status): 0 for kind in _KINDS for status in get_args(Status)}

router = APIRouter(tags=["operations"])


@router.get("/healthz")
async def check_alive() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/readyz", responses=openapi.problems(503))
def check_ready(service: TheService) -> dict[str, str]:
    """Work can be accepted. Without the broker it still is, and the status is `degraded`."""
    service.gate.require_migrated()
    service.store.database.ping()
    try:
        service.store.storage.ping()
        if (data_dir := service.store.settings.data_dir).exists():  # uploads pass through it
            require_room(data_dir)
    except OSError as error:
        if is_disk_full(error):
            raise Refusal(503, "The disk is full. Delete datasets or jobs to free it.") from error
        raise Refusal(503, "The stored files cannot be reached just now.") from error
    try:
        service.store.broker.ping()
    except ConnectionError:
        return {"status": "degraded", "broker": "down"}
    return {"status": "ok", "broker": "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(service: TheService) -> Response:
    """For Prometheus: this process's requests, and the whole service's jobs."""
    metrics = generate_latest(REGISTRY) + generate_latest(_Jobs(service))
    return Response(metrics, media_type=CONTENT_TYPE_LATEST)


class _Jobs(Collector):
    def __init__(self, service: TheService) -> None:
        self._service = service

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            self._service.gate.require_migrated()
            counts = entries.count_by_status(self._service.store)
        except (UnavailableError, Refusal):
            counts = None
        yield GaugeMetricFamily("blockmotif_database_up", "1 if usable.", float(counts is not None))
        jobs = GaugeMetricFamily("blockmotif_jobs", "Jobs and datasets.", labels=["kind", "status"])
        # Without its zeros, an alert on a count would have no data just when it should fire.
        for labels, count in (_ZEROS | counts if counts is not None else {}).items():
            jobs.add_metric(labels, count)
        yield jobs
