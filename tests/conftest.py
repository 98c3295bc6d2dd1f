import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public experimental tables, which the project does not ship."""
    folder = os.environ.get("NEXTBATCH_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("NEXTBATCH_DATA does not name the folder of public tables")
    return Path(folder)
