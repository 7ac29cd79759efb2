import subprocess
import sys

import pytest

from conjucheck.base.atomic import atomic_path
from conjucheck.base.errors import InputError


def test_a_new_file_gets_ordinary_permissions(tmp_path, write):
    with atomic_path(target := tmp_path / "report.html") as temporary:
        temporary.write_text("new")
        assert not target.exists()
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_text() == "new"
    assert target.stat().st_mode == write("").stat().st_mode


def test_a_replaced_file_keeps_its_permissions_and_links(tmp_path, write):
    (target := write("old")).chmod(0o600)
    (link := tmp_path / "link").symlink_to(target)
    with atomic_path(link) as temporary:
        temporary.write_text("new")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_failure_leaves_and_loses_nothing(tmp_path, write):
    target = write("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(target):
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_text() == "old"


@pytest.mark.parametrize(("name", "cause"), [("absent/run.nc", "Cannot write"), (".", "folder")])
def test_unwritable_places(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause), atomic_path(tmp_path / name):
        pass


def test_importing_the_readers_loads_nothing_heavy():
    script = "import sys, conjucheck.files; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pandas", "xarray", "h5netcdf", "python_calamine", "scipy.stats", "pymc"} & set(
        loaded
    )
