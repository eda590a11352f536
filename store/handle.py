"""One process's hold on the database, the files and the broker."""

from blockmotif.store.broker import Broker
from blockmotif.store.database import Database
from blockmotif.store.files import DatasetFiles, open_storage
from blockmotif.store.settings import Settings


class Store:
    """Connects on first use, and may be shared by threads."""

    def __init__(self, settings: Settings, *, create: bool = True) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.storage = open_storage(settings, create=create)
        self.broker = Broker(settings)

    def files(self, dataset_id: str) -> DatasetFiles:
        return DatasetFiles(self.storage, dataset_id)

    def close(self) -> None:
        self.broker.close()
        self.database.engine.dispose()
