from markdown_it import MarkdownIt

from mountproof.report import markdown
from mountproof.report.text import printable
from mountproof.results.run import Results, read_results
from tests.histories import collision
from tests.saved_runs import HOSTILE, LINK, broken, one_of_each, save_run


def parse(run):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse((run / "summary.md").read_text())


def rows(tokens):
    cells = [tokens[index + 1] for index, token in enumerate(tokens) if token.type == "td_open"]
    texts = ["".join(child.content for child in cell.children) for cell in cells]
    return [texts[start : start + 5] for start in range(0, len(texts), 5)]


def links(tokens):
    return [child.attrs["href"] for token in tokens for child in token.children or () if child.type == "link_open"]


def test_what_needs_attention_comes_first(tmp_path):
    tokens = parse(save_run(tmp_path, one_of_each(), skip=True, missing=["lost/1.9.7"]))
    verdicts = [row[0] for row in rows(tokens)]
    assert verdicts == ["fail", "error", "unexpected-pass", "unsupported", "known-bug", "pass", "skip"]
    assert links(tokens) == [LINK, LINK]
    assert "✗ wrong volume" in next(token.content for token in tokens if token.type == "fence")
    assert "**1 more has no result:**\n\n- lost/1.9.7\n" in (tmp_path / "summary.md").read_text()


def test_markup_and_control_bytes_stay_text(tmp_path):
    name = "<img src=x> *a* | _b_ ~~c~~ &amp; #"
    tokens = parse(save_run(tmp_path, [broken(HOSTILE, name=name)]))
    ((_, scenario, _, _, note),) = rows(tokens)
    assert scenario == name
    assert note == printable(" ".join(HOSTILE.split()))
    inline = {child.type for token in tokens for child in token.children or ()}
    assert inline == {"text", "strong_open", "strong_close"}
    assert not [token for token in tokens if token.type == "html_block"]
    (fence,) = [token for token in tokens if token.type == "fence"]
    assert printable(HOSTILE) in fence.content


def test_a_link_can_not_be_broken_out_of(tmp_path):
    bug = "known_bugs: {url: 'https://example.com/1)|<b>', checks: [isolation, data, protocol]}"
    assert links(parse(save_run(tmp_path, [collision(bug)]))) == ["https://example.com/1%29%7C%3Cb%3E"]


def test_a_huge_run_is_cut_to_what_github_shows(tmp_path):
    (case,) = read_results(save_run(tmp_path, [broken("x" * 50_000)])).cases
    markdown.write_summary(tmp_path, Results(cases=(case,) * 200))
    text = (tmp_path / "summary.md").read_text()
    assert len(text.encode()) < 2**20
    assert text.endswith("It is in `results.json`.\n")
    assert len(rows(parse(tmp_path))) == 200
