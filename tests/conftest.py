import os

import pytest
from django.conf import settings

from support import servers


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has everything that any test needs, so a skip there is a fault."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def postgres():
    with servers.Postgres() as server:
        yield server


@pytest.fixture
def redis():
    with servers.Redis() as server:
        yield server


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if settings.ON_POSTGRES:
        settings.DATABASES["default"]["PORT"] = request.getfixturevalue("postgres").port


@pytest.fixture
def site(tmp_path, request):
    """A new installation, on the kind of database that the suite is running on."""
    if settings.ON_POSTGRES:
        url = request.getfixturevalue("postgres").new_database()
        return servers.Site(tmp_path / "home", DATABASE_URL=url)
    return servers.Site(tmp_path / "home")
