import pytest

from mountproof.errors import BadInput
from mountproof.qualify.model import read_qualification, write_qualification
from mountproof.results.folder import QUALIFICATION as NAME
from tests.report.made_up import NEW, OLD, case, qualify


def test_it_is_read_as_it_was_written(tmp_path):
    assert read_qualification(tmp_path) is None
    qualification = qualify(case(OLD), case(NEW, "1"))
    write_qualification(tmp_path, qualification)
    assert read_qualification(tmp_path) == qualification


@pytest.mark.parametrize(("text", "message"), [('{"format": 2}', "format 2"), ('{"format": 1, "que', "not a qualif")])
def test_a_newer_or_cut_off_file_is_refused(tmp_path, text, message):
    (tmp_path / NAME).write_text(text)
    with pytest.raises(BadInput, match=f"{NAME}: .*{message}"):
        read_qualification(tmp_path)
