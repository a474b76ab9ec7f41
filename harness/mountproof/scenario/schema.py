"""The JSON Schema of a scenario, for editors. It comes from the models, and allows the short forms that they do."""

import ast
import inspect
import textwrap
from itertools import pairwise
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from mountproof.scenario.fields import Model, OneOrMany, OrEmpty, as_text
from mountproof.scenario.known_bugs import KnownBug
from mountproof.scenario.model import Scenario
from mountproof.scenario.setup import for_both_roles, path_alone, update_by_name
from mountproof.scenario.steps import STEPS
from mountproof.scenario.steps.base import Step

_NULL = {"type": "null"}


def _field_descriptions(model: type[Model]) -> dict[str, str]:
    """The docstrings of a model's fields. Pydantic can collect them too, but would do so at every start."""
    found = {}
    for kind in reversed(model.__mro__):
        if issubclass(kind, Model):
            (definition,) = ast.parse(textwrap.dedent(inspect.getsource(kind))).body
            for pair in pairwise(getattr(definition, "body", ())):
                match pair:
                    case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                        found[name] = text
    return {field.alias or name: found[name] for name, field in model.model_fields.items() if name in found}


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        default, inner = schema.get("default"), self.generate_inner(schema["schema"])
        # A size is held as a number, and written with its unit.
        return inner | {"default": default} if isinstance(default, str | int) and "pattern" not in inner else inner

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        inner, function = super().function_before_schema(schema), schema["function"]["function"]
        if function is as_text and inner.get("type") == "string":
            return inner | {"type": ["string", "number", "boolean"]}
        if function is OneOrMany.func:
            return {"anyOf": [inner, inner["items"], *[_NULL] * ("minItems" not in inner)]}
        if function is for_both_roles:
            return {"anyOf": [inner, {"type": ["string", "array"]}, {"type": "object", "required": ["file"]}]}
        if function is update_by_name:
            return {"anyOf": [inner, {"enum": ["rolling", "canary"]}]}
        if function is path_alone:
            return {"anyOf": [{"type": "string"}, inner]}
        return inner | {"type": ["object", "null"]} if function is OrEmpty.func else inner

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        result, model = super().model_schema(schema), schema["cls"]
        descriptions = _field_descriptions(model)
        if issubclass(model, Step):
            descriptions.setdefault(model.key, inspect.getdoc(model) or "")
        for key, text in descriptions.items():
            result["properties"][key]["description"] = text
        if model is KnownBug:
            # An entry that names a bug of the catalogue may leave its checks to the catalogue.
            stands_alone = {"anyOf": [{"required": ["url"]}, {"required": ["description"]}]}
            return result | {
                "required": [],
                "if": stands_alone,
                "then": {"required": ["checks"]},
                "else": {"required": ["id"]},
            }
        return result if "required" in result else result | {"type": ["object", "null"]}


def scenario_schema() -> dict[str, Any]:
    """The schema is in draft 7, which every editor reads."""
    schema = Scenario.model_json_schema(schema_generator=_Generator, ref_template="#/definitions/{model}")
    definitions, keys = schema.pop("$defs"), schema["properties"]
    # Steps are told apart by their key, so that an editor reports a mistake against that kind of step alone.
    definitions["Step"] = {
        "type": "object",
        "properties": {key: {"description": inspect.getdoc(kind)} for key, kind in STEPS.items()},
        "anyOf": [{"required": [key]} for key in STEPS],
        "allOf": [
            {"if": {"required": [key]}, "then": {"$ref": f"#/definitions/{kind.__name__}"}}
            for key, kind in STEPS.items()
        ],
    }
    phases = {
        "steps": "On the old build.",
        "mixed": "After every node of the first role is upgraded.",
        "upgraded": "After both roles are upgraded.",
    }
    for phase, text in phases.items():
        keys[phase] = {"description": text, "type": ["array", "null"], "items": {"$ref": "#/definitions/Step"}}
    for section in ("volumes", "jobs"):
        keys[section]["type"] = ["object", "null"]
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        **schema,
        "description": "A mountproof scenario.",
        "type": "object",
        "definitions": definitions,
    }
