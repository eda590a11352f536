"""The HTTP API: `uvicorn --factory blockmotif.service.app:create_app`."""

import asyncio
import logging
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool
from fastapi_offline import FastAPIOffline
from pydantic.warnings import UnsupportedFieldAttributeWarning

from blockmotif.migrations.upgrade import is_current, migrate
from blockmotif.service import openapi, pages
from blockmotif.service.access import Gate
from blockmotif.service.calls import Service
from blockmotif.service.middleware import Observe
from blockmotif.service.problems import answer_with_problems
from blockmotif.service.renderer import Renderer
from blockmotif.service.routes import datasets, health, jobs, matrix, models, results, webhooks
from blockmotif.service.waiting import Waiters
from blockmotif.service.webhooks import Notifier
from blockmotif.store.errors import UnavailableError
from blockmotif.store.handle import Store
from blockmotif.store.logs import configure_logging
from blockmotif.store.settings import Settings
from blockmotif.store.tidy import TIDY_SECONDS, tidy

log = logging.getLogger(__name__)


def create_app(settings: Settings | None = None, *, on_loopback: bool = False) -> FastAPI:
    """Only whoever binds the socket can say `on_loopback`. Without it, a key is always needed."""
    settings = settings or Settings()
    configure_logging(settings.log_level)
    # FastAPI causes this warning and hides it, but not for models that are built on first use.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)
    if settings.embedded:
        migrate(settings)
    store = Store(settings)
    app: FastAPI = FastAPIOffline(
        title="blockmotif",
        version=version("blockmotif"),
        description=openapi.DESCRIPTION,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None, "defaultModelsExpandDepth": 0},
        generate_unique_id_function=lambda route: route.name,
        lifespan=_lifespan,
    )
    gate = Gate(store, on_loopback=on_loopback)
    app.state.service = Service(store, gate, Waiters(store), Renderer(settings))
    app.state.watchers = [app.state.service.waiters.watch, partial(_keep_tidy, store)]
    if settings.webhook_hosts:
        app.state.watchers.append(Notifier(store).watch)
    for routes in (datasets, matrix, models, jobs, results, webhooks, health, pages):
        app.include_router(routes.router)
    app.add_middleware(Observe)
    answer_with_problems(app)
    openapi.describe_options(app)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    service.store.broker.call_workers()  # connects now, rather than for the first job
    watching = [asyncio.create_task(_keep_up(watch)) for watch in app.state.watchers]
    yield
    for task in watching:
        task.cancel()
    await asyncio.wait(watching)
    service.renderer.close()
    service.store.close()


async def _keep_tidy(store: Store) -> None:
    while True:
        with suppress(UnavailableError):
            if await run_in_threadpool(is_current, store.database):
                await run_in_threadpool(tidy, store)
        await asyncio.sleep(TIDY_SECONDS)


async def _keep_up(watch: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            await watch()
        except Exception:
            log.exception("a background task failed, and will be started again")
            await asyncio.sleep(2)
