import pytest

from pdreport.curves import engine


@pytest.fixture(scope="module")
def every_job_is_large():
    """Take shortcuts however little work there is."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("TINY_JOB", "COMPILE_SECONDS", "LOAD_SECONDS", "CHECK_SECONDS"):
            patch.setattr(engine, name, 0)
        yield
