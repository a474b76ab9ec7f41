import pytest

from mountproof.history.views import Sample
from mountproof.nomad.responses import split_responses

PLAIN = b"HTTP/1.1 404 Not Found\r\nContent-Length: 9\r\n\r\nnot found"
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nb\r\n[\r\n\r\n0\r\n\r\n\xc3\r\n2\r\n\xa9]\r\n0\r\n\r\n"


def test_answers_are_split_in_their_order():
    plain, chunked = Sample(status=404, text="not found"), Sample(status=200, text="[\r\n\r\n0\r\n\r\né]")
    assert split_responses(PLAIN + CHUNKED + PLAIN, 3) == [plain, chunked, plain]


@pytest.mark.parametrize("whole", [PLAIN + CHUNKED, CHUNKED + PLAIN])
def test_an_answer_that_is_cut_off_anywhere_is_refused(whole):
    for length in range(len(whole)):
        with pytest.raises(ValueError, match=r"cut off|ended after"):
            split_responses(whole[:length], 2)
