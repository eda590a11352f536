"""What a receiver of webhooks needs."""

from fastapi import Response

from blockmotif.service import openapi
from blockmotif.service.calls import TheCaller
from blockmotif.service.problems import Refusal
from blockmotif.service.webhooks import secret_of

router = openapi.guarded_router("/v1/webhooks", "webhooks", 404)


@router.get("/secret")
async def get_webhook_secret(caller: TheCaller, response: Response) -> dict[str, str]:
    """The secret that signs your webhooks, and nobody else's."""
    if not caller.store.settings.webhook_hosts:
        raise Refusal(404, "This service sends no webhooks. Ask its operator to allow your host.")
    response.headers["Cache-Control"] = "no-store"
    return {"secret": secret_of(caller.store.settings, caller.owner)}
