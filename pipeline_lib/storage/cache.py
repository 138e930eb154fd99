"""The cache folder: a file and a log for each job, under its rule and key."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from pipeline_lib.errors import RunError
from pipeline_lib.storage.atomic import PARTIAL

# Only names of this form are ever removed.
OWN_FILE = re.compile(rf"(?P<key>[0-9a-f]{{32}})\.(parquet|log|json)(?P<partial>\.[0-9a-f]{{8}}{PARTIAL})?")
LOCK_PATIENCE = 2.0  # seconds, for the processes of a killed run to notice and end


class Cache:
    def __init__(self, results: Path) -> None:
        self.results, self.folder = results, results / "cache"

    def result(self, rule: str, key: str) -> Path:
        return self.folder / rule / f"{key}.parquet"

    def log(self, rule: str, key: str) -> Path:
        return self.folder / "logs" / rule / f"{key}.log"

    @property
    def snakemake_log(self) -> Path:
        return self.folder / "logs" / "snakemake.log"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system drops the lock when its process ends, however it ends: nothing is left to unlock."""
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder / "run.lock", thread_local=False)
        try:
            lock.acquire(timeout=LOCK_PATIENCE)
        except Timeout:
            raise RunError(
                f"another run is using {self.results}; wait for it to finish, or stop it."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def forget_snakemake(self) -> None:
        """The keys say what is done. Snakemake's own records could only hold stale locks and markers."""
        records = self.folder / ".snakemake"
        if records.is_symlink():
            records.unlink()
        shutil.rmtree(records, ignore_errors=True)

    def unused(self, keys: Iterable[str]) -> Iterator[Path]:
        """Files of jobs other than these, and unfinished writes. Links to other folders are not followed."""
        used = set(keys)
        for folder, _, names in os.walk(self.folder):
            for name in names:
                if (own := OWN_FILE.fullmatch(name)) and (own["partial"] or own["key"] not in used):
                    yield Path(folder, name)
