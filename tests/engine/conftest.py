import pytest

from pdreport.engine import routes
from pdreport.engine.trees import walk


@pytest.fixture(scope="module")
def every_job_is_large():
    """Take shortcuts however little work there is."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(routes, "TINY_JOB", 0)
        patch.setattr(walk, "SMALL_JOB", 0)
        yield
