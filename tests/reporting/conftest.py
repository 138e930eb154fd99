import pytest

from tests.reporting.studies import TWELVE, Reported, cohort, extreme_study, hostile_study, large_study


@pytest.fixture(scope="session")
def twelve():
    return Reported(cohort(), TWELVE)


@pytest.fixture(scope="session")
def hostile():
    return Reported(*hostile_study())


@pytest.fixture(scope="session")
def extreme():
    return Reported(*extreme_study())


@pytest.fixture(scope="session")
def large():
    return Reported(*large_study(covariates=500, levels=200))


@pytest.fixture(params=["twelve", "hostile", "extreme", "large"])
def reported(request):
    return request.getfixturevalue(request.param)
