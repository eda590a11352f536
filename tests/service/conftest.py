import base64
import os

import pytest

from support.service import Site


@pytest.fixture(scope="session")
def idle_service(tmp_path_factory):
    """An API with small limits and no worker, so that work stays queued until it is cancelled."""
    settings = {
        "BLOCKMOTIF_MAX_UPLOAD_BYTES": "300000",
        "BLOCKMOTIF_MAX_STORED_BYTES": "400000",
        "BLOCKMOTIF_MAX_GRAPHS": "1001",
        "BLOCKMOTIF_MAX_QUEUED_JOBS": "4",
        "BLOCKMOTIF_WEBHOOK_HOSTS": "127.0.0.1,localhost:1",
        "BLOCKMOTIF_WEBHOOK_SECRET": f"whsec_{base64.b64encode(os.urandom(24)).decode()}",
    }
    with Site(tmp_path_factory.mktemp("idle"), **settings) as site:
        yield site.serve("--workers=0")


@pytest.fixture
def idle(idle_service):
    return idle_service.site.new_caller(idle_service.url)


@pytest.fixture
def newcomer(deployed_api):
    return deployed_api.site.new_caller(deployed_api.url)
