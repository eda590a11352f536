"""Everything that an operator can set. Field `x` is the environment variable BLOCKMOTIF_X."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from blockmotif.schema.limits import Limits


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(
        env_prefix="BLOCKMOTIF_",
        env_ignore_empty=True,
        validate_by_name=False,
        hide_input_in_errors=True,
    )

    data_dir: Path = Field(default_factory=lambda: Path.home() / ".blockmotif")
    """Holds uploads on their way in, and whichever of the next three is not set."""
    database_url: str | None = Field(None, repr=False)
    """postgresql://...; without it, SQLite."""
    broker_url: str | None = Field(None, repr=False)
    """redis://...; without it, messages pass through a folder."""
    sentinel_master: str | None = Field(None, validate_default=True)
    """The master's name, for a `broker_url` of sentinel://..."""
    sentinel_password: SecretStr | None = None
    storage_url: str | None = None
    """A folder, file://... or s3://bucket/prefix."""

    s3_endpoint: str | None = None
    """For an S3 server other than Amazon's."""
    s3_region: str | None = None
    s3_access_key_id: str | None = None
    s3_secret_access_key: SecretStr | None = None
    cache_bytes: PositiveInt = 10 * 2**30
    """How much of S3 is kept on each machine's own disk."""

    job_memory_bytes: PositiveInt | None = None
    """Without it, 40% of the worker's memory, or 80% where it runs one job at a time."""
    job_time_limit_seconds: PositiveFloat = 7 * 24 * 3600
    """Working time, summed over a job's parts. Time spent queued does not count."""
    short_job_seconds: PositiveFloat = 10
    """Work that has run for longer gives way to work that has not."""
    max_attempts: PositiveInt = 5
    """How often a task may lose its process or worker before its job fails."""
    lease_seconds: float = Field(15, ge=2)
    """How long a worker may be silent before its work goes to another."""
    shutdown_seconds: float = Field(5, ge=0)
    """How long running work may go on after SIGTERM, before it is handed back."""

    view_memory_bytes: PositiveInt | None = None
    """For making one preview, table, figure or report. Without it, 15% of the API's memory."""
    view_time_limit_seconds: PositiveFloat = 120

    max_stored_bytes: PositiveInt = 200 * 2**30
    """The datasets and results of one owner."""
    max_upload_bytes: PositiveInt = 20 * 2**30
    max_queued_jobs: PositiveInt = 10_000
    """Unfinished jobs and datasets of one owner."""
    max_wait_seconds: PositiveFloat = 120
    """The cap on `Prefer: wait`."""
    webhook_hosts: Annotated[list[str], NoDecode] = []
    """The hosts that webhooks may go to, separated by commas."""
    webhook_secret: SecretStr | None = None
    log_level: str = "INFO"

    @field_validator("data_dir")
    @classmethod
    def _make_absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()

    @field_validator("webhook_hosts", mode="before")
    @classmethod
    def _split(cls, hosts: Any) -> Any:
        return hosts.replace(",", " ").split() if isinstance(hosts, str) else hosts

    @field_validator("sentinel_master")
    @classmethod
    def _require_master(cls, name: str | None, given: ValidationInfo) -> str | None:
        if not name and (given.data.get("broker_url") or "").startswith("sentinel://"):
            raise ValueError("a broker at sentinel:// needs the name of its master")
        return name

    @property
    def embedded(self) -> bool:
        return self.database_url is None

    @property
    def limits(self) -> Limits:
        return Limits(**{name: getattr(self, name) for name in Limits.model_fields})
