import codecs

import pytest

from mountproof.errors import BadInput
from mountproof.scenario.document import MAX_BYTES, MAX_DEPTH, MAX_ITEMS, Document
from mountproof.scenario.load import load_scenario, scenario_from

TEXT = """\
description: Données à Zürich
volumes:
  data: {}
jobs:
  web: {volumes: [data]}
steps:
  - run: web
    when: {client: {fixed_in: [1.10]}}
"""


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(codecs.BOM_UTF8 + TEXT.encode(), id="bom"),
        pytest.param(TEXT.replace("\n", "\r\n").encode(), id="crlf"),
        pytest.param(TEXT.replace("\n", "\r").encode(), id="cr"),
        pytest.param(TEXT.replace("\n", "\r\n").encode("utf-16"), id="utf-16"),
        pytest.param(TEXT.encode("utf-16-le"), id="utf-16-le-no-bom"),
        pytest.param(TEXT.encode("utf-16-be"), id="utf-16-be-no-bom"),
        pytest.param(TEXT.encode("utf-32"), id="utf-32"),
        pytest.param(TEXT.replace("\n", "  \n").encode(), id="trailing-spaces"),
        pytest.param(TEXT.rstrip().encode(), id="no-last-newline"),
        pytest.param(f"---\n{TEXT}---\n".encode(), id="document-marks"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "mine.yaml").write_bytes(TEXT.encode())
    (tmp_path / "mine.yml").write_bytes(saved)
    read = load_scenario(tmp_path / "mine.yml")
    assert read == load_scenario(tmp_path / "mine.yaml")
    assert (read.description, read.steps[0].when.client.fixed_in) == ("Données à Zürich", ("1.10",))


def test_another_encoding_is_refused_with_the_line(tmp_path):
    (tmp_path / "mine.yaml").write_bytes(f"# first\n{TEXT}".encode("cp1252"))
    with pytest.raises(BadInput, match=r"mine\.yaml:2: .*save it as UTF-8"):
        load_scenario(tmp_path / "mine.yaml")


def test_plain_values_are_those_of_yaml_1_2():
    data = Document("[no, on, 010, 1:30, 2024-01-02, 1e3, '7', 7, true, ~, 1.5]", "f").data
    assert data == ["no", "on", "010", "1:30", "2024-01-02", "1e3", "7", 7, True, None, 1.5]


def test_aliases_and_merges_are_written_out_and_own_keys_win():
    data = Document("a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}\nc: *a", "f").data
    assert data == {"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3}, "c": {"x": 1, "y": 2}}


def test_of_several_merges_the_first_wins():
    assert Document("<<: [{x: 1}, {x: 2, y: 2}]", "f").data == {"x": 1, "y": 2}


def test_spaces_at_the_end_of_a_line_count_only_inside_quotes():
    assert Document("a: |\n  x \t\n  y  \n\t\nb: 'x '  ", "f").data == {"a": "x\ny\n", "b": "x "}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a: 1\nb: 2\na: 3", "f:3: duplicate key `a`; it is also on line 1"),
        ("a:\n  - {b: 1,\n     'b': 2}", "f:3: duplicate key `b`; it is also on line 2"),
        ("a:\n\tb: 1", "f:2: .*not tabs"),
        ("a:\n  client: >=1.8\n", "f:2: .*put a range in quotes"),
        ("a:\n  client: {b: >=1.8}\n", "f:2: .*put a range in quotes"),
        ("a:\n  client: !=1.8\n", "f:2: .*quote"),
        ("a: 1\nb: [data[0]]", "f:2: .*in quotes"),
        ("a: 1\nb: {{ x }}", "f:2: .*quote it"),
        ("a: 1\nb: *x", "f:2: .*no anchor"),
        ("a: &x [*x]", "f:1: .*no anchor"),
        ("a: !!python/object/apply:os.getcwd []", "f:1: YAML tags"),
        ("a: 1\n---\nb: 2", "f:3: a file holds one document"),
        ("a: 1\nb: \x07", r"f:2: the character U\+0007"),
        ("a: 1\n<<: 2", "f:2: `<<` merges mappings only"),
        ("```yaml\na: 1\n```", "f:1: .*Markdown fence"),
        ("a:\u00a0x\nb: 2", r"f:2: .*line 1 has U\+00A0, no-break space"),
    ],
)
def test_bad_yaml_is_refused_with_the_line_and_the_cause(text, said):
    with pytest.raises(BadInput, match=f"^{said}"):
        Document(text, "f")


def test_a_file_over_the_size_limit_is_refused(tmp_path):
    (tmp_path / "big.yaml").write_text("#" * (MAX_BYTES + 1))
    with pytest.raises(BadInput, match="over the limit of 1,000,000 bytes"):
        load_scenario(tmp_path / "big.yaml")


def test_a_list_over_the_limit_is_refused():
    with pytest.raises(BadInput, match="f:2: this list is longer than the limit of 10,000"):
        Document(f"a: 1\nb: [{'x, ' * (MAX_ITEMS + 1)}]", "f")


def test_a_huge_value_is_not_quoted_whole():
    message = str(Document("a: 1", "f").errors([(("a",), f"`{'x' * 5000}` is wrong")]))
    assert message.endswith("x` is wrong")
    assert len(message) < 1000


def test_nesting_is_limited_also_through_aliases():
    assert Document("[" * MAX_DEPTH + "]" * MAX_DEPTH, "f").data
    through_aliases = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(MAX_DEPTH + 1))
    for text in ("[" * 100 + "]" * 100, through_aliases):
        with pytest.raises(BadInput, match="nested deeper than the limit"):
            Document(text, "f")


@pytest.mark.parametrize(("seed", "levels"), [("x", 9), ("x" * 100_000, 3)], ids=["many", "long"])
def test_aliases_cannot_blow_a_file_up(seed, levels):
    text = f"a0: &a0 {seed}\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(levels))
    with pytest.raises(BadInput, match="over the limit of 200,000 values"):
        Document(text, "f")


@pytest.mark.parametrize(
    "volume",
    ["secrets: hush", "secrets: {k: *hush}", "secrets: {k: !hush }", "secrets: {k=hush}", "mount_options: {pw=hush}"],
)
def test_an_error_quotes_no_value(volume):
    with pytest.raises(BadInput, match="f:1: ") as refusal:
        scenario_from(Document(f"volumes: {{a: {{{volume}}}}}\nsteps: [gc: force]", "f"), name="f")
    assert "hush" not in str(refusal.value)
