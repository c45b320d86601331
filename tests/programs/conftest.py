import pytest
from support.machine import machine as new_machine


@pytest.fixture
def machine():
    with new_machine() as it:
        yield it
