"""`rnncount` and `rnncount.show` offer names that live under tools/."""

import subprocess
import sys

import pytest

import rnncount as rc
from rnncount import show


def imported_by(statement):
    program = f"import sys; {statement}; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    return {"matplotlib", "rnnaudit", "rnnbuild", "rnnextra"}.intersection(modules)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("import rnncount, rnncount.show, rnncount.book", set()),
        ("from rnncount import anbn_gru", {"rnnextra"}),
        ("from rnncount.show import Plot", {"rnnextra"}),
        ("from rnncount import audit", {"rnnaudit"}),
    ],
)
def test_a_package_is_imported_only_when_one_of_its_names_is_used(statement, expected):
    assert imported_by(statement) == expected


def test_a_plain_import_does_not_wait_for_the_progress_bar():
    program = "import sys, rnncount; print('tqdm' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


@pytest.mark.parametrize("module", [rc, show])
def test_a_forwarded_name_behaves_as_any_other(module):
    starred = {}
    exec(f"from {module.__name__} import *", starred)
    for name in module.__all__:
        assert name in dir(module) and starred[name].__name__ == name
    with pytest.raises(AttributeError, match="no attribute 'plot'"):
        _ = module.plot
