import pytest


@pytest.fixture(autouse=True)
def _advice_names_a_projects_options(as_in_a_project):
    pass
