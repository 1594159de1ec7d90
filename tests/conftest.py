import os

import pytest

# A reader or rule that raises is only a warning for users, but a failure here.
os.environ["FIRSTFAULT_STRICT"] = "1"


def pytest_addoption(parser):
    parser.addoption("--update-goldens", action="store_true", help="rewrite the golden results")


@pytest.fixture
def update_goldens(request):
    return request.config.getoption("--update-goldens")
