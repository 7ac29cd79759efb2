from pathlib import Path

import pytest

from conjucheck.base.errors import InputError


@pytest.fixture
def data():
    return Path(__file__).parents[1] / "data"


@pytest.fixture
def refusal():
    """Return the message with which a reader refuses files, having checked that it names one."""

    def refusal(reader, paths, *arguments):
        with pytest.raises(InputError) as caught:
            reader(paths, *arguments)
        files = paths if isinstance(paths, list) else [paths]
        assert any(file.name in str(caught.value) for file in files)
        return str(caught.value)

    return refusal
