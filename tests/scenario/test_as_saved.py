"""The catalogue's files read the same as editors and other systems save them, or the message names the cause."""

import codecs
import unicodedata

import pytest

from mountproof.errors import BadInput
from mountproof.scenario.load import catalogue, find_scenarios, load_scenario

ACCENTS = "# Données à Zürich\n"
SAVED = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: (ACCENTS + text).replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be-no-bom": lambda text: text.encode("utf-16-be"),
    "accents": lambda text: (ACCENTS + text + unicodedata.normalize("NFD", ACCENTS)).encode(),
    "trailing-spaces": lambda text: text.replace("\n", "  \n").encode(),
    "trailing-tabs": lambda text: text.replace("\n", "\t\n").encode(),
    "no-last-newline": lambda text: text.rstrip().encode(),
}


@pytest.fixture(scope="module")
def originals():
    return {name: (path.read_text(encoding="utf-8"), load_scenario(path)) for name, path in catalogue().items()}


@pytest.mark.parametrize("way", SAVED)
def test_every_file_reads_the_same_under_a_yml_name_in_a_folder_with_accents(originals, tmp_path, way):
    (folder := tmp_path / "mes scénarios").mkdir()
    for name, (text, _) in originals.items():
        (folder / f"{name}.yml").write_bytes(SAVED[way](text))
    read = {each.scenario.name: each.scenario for each in find_scenarios([str(folder)])}
    assert [name for name, (_, scenario) in originals.items() if read[name] != scenario] == []


def test_accents_in_an_older_encoding_are_refused_with_their_line(originals, tmp_path):
    for text, _ in originals.values():
        (tmp_path / "mine.yml").write_bytes((text + ACCENTS).encode("cp1252"))
        with pytest.raises(BadInput, match=rf"mine\.yml:{len(text.splitlines()) + 1}: .*save it as UTF-8"):
            load_scenario(tmp_path / "mine.yml")
