import pytest
from hypothesis import settings

pytest.register_assert_rewrite("helpers")
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

# A worker whose file has one test is handed the next file at once, so a quick one follows it.
FIRST = ["test_recipe", "test_cluster", "test_fast_speech", "test_stored_models", "test_workflow"]


def pytest_collection_modifyitems(items):
    """The slow files start first, each on its own worker, so that no core idles at the end."""
    items.sort(key=lambda item: [*FIRST, item.path.stem].index(item.path.stem))
