from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from mountproof.cli.new import STARTER
from mountproof.scenario.document import Document
from mountproof.scenario.load import catalogue
from mountproof.scenario.schema import scenario_schema
from mountproof.scenario.steps import STEPS

FILES = [*catalogue().values(), Path(__file__).parents[1] / "live/own/own.yaml"]


@pytest.fixture(scope="module")
def validator():
    schema = scenario_schema()
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_every_scenario_is_valid(validator, path):
    validator.validate(Document.read(path).data)


@pytest.mark.parametrize(
    "text",
    [
        STARTER,
        "tags: one\nmixed:\nvolumes: {data: }\njobs: {web: {volumes: data}}",
        "requires: {client: {fixed_in: 1.10}}\nplugin: {volume_context: {n: 1, b: true}}",
        "known_bugs: [id: 18741, {id: 17923/cli, at: x}]\nrequires: {client: {without_bug: [16809, 13028]}}",
        "steps: [{run: web, when: {client: {with_bug: 18741, since: 1.5}}}]",
        "known_bugs: {description: x, checks: data}\ncluster: {config: {client: x}}",
    ],
)
def test_the_short_forms_are_valid(validator, text):
    validator.validate(Document(text, "text").data)


@pytest.mark.parametrize(
    "text",
    [
        "stepz: []",
        "known_bugs: [description: x]",
        "known_bugs: [checks: data]",
        "requires: {client: {witout_bug: 16809}}",
        "steps: [{rnu: web}]",
        "steps: [{run: web, wiat: false}]",
        "steps: [{run: web, stop: web}]",
        "mixed: [{fault: {rpc: NodeStage, error: INTERNAL}}]",
        "steps: [{run: web, within: 5}]",
        "steps: [{run: web, when: {clint: '>=1.8'}}]",
        "volumes: {data: {access: single-writer}}",
        "jobs: {web: {flie: web.hcl}}",
        "cluster: {clients: -1}",
    ],
)
def test_a_typo_is_not(validator, text):
    assert not validator.is_valid(Document(text, "text").data)


def test_an_editor_is_told_what_each_step_and_key_does(validator):
    definitions = validator.schema["definitions"]
    assert all(definitions["Step"]["properties"][key]["description"] for key in STEPS)
    assert "HCL" in definitions["Job"]["properties"]["file"]["description"]
