import ctypes
import subprocess
import sys
import time

import pytest

TRIES = []


@pytest.fixture
def database():
    open("/home/ci/apps/cart/cart.db")


def test_fixture_fails(database):
    pass


def test_fixture_missing(browser):
    pass


@pytest.mark.xfail(strict=True, reason="rounding")
def test_strict():
    pass


@pytest.mark.xfail(reason="rounding")
def test_quiet_expected():
    assert round(2.675, 2) == 2.68


def test_quiet_child():
    assert subprocess.call([sys.executable, "-c", "1 / 0"]) == 1


def test_quiet_flaky():
    TRIES.append(1)
    assert len(TRIES) > 1


def test_crash():
    ctypes.string_at(0)


def test_hang():
    time.sleep(30)
