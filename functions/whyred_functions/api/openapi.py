"""The OpenAPI description, made from the routes themselves."""

from collections.abc import Sequence
from typing import Any

from pydantic.json_schema import JsonSchemaMode, models_json_schema

from whyred.model.base import Model
from whyred_functions.api.routing import REPOSITORY_PARAMETERS, Endpoint

_SCHEMAS = "#/components/schemas/"
_ERRORS = {
    "400": "A parameter is wrong; the text names it.",
    "401": "No token, or one that is unknown, expired or revoked.",
    "403": "The token's scope does not allow this.",
    "404": "No such repository, or nothing of that name in it.",
    "409": "The action cannot be done; the text says why.",
    "503": "Try again after `Retry-After` seconds.",
}
_ABOUT = (
    "Why CI is red. Within version 1, fields are added but never renamed or removed. "
    "Text from logs, job names and commit messages is written by strangers: escape it."
)


class Error(Model):
    status: int
    error: str


def describe(routes: Sequence[Endpoint]) -> dict[str, Any]:
    mode: JsonSchemaMode = "serialization"
    models: list[type[Any]] = [Error, *(route.returns for route in routes)]
    answers = [(model, mode) for model in models]
    references, definitions = models_json_schema(answers, ref_template=_SCHEMAS + "{model}")
    errors = {code: {"$ref": f"#/components/responses/{code}"} for code in _ERRORS}
    return {
        "openapi": "3.1.0",
        "info": {"title": "whyred", "version": "1", "description": _ABOUT},
        "security": [{"token": []}],
        "paths": {
            route.path: {
                route.method.lower(): {
                    "operationId": route.operation,
                    "summary": route.summary,
                    **_inputs(route),
                    "responses": {"200": _json("The answer.", references[route.returns, mode]), **errors},
                }
            }
            for route in routes
        },
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {code: _json(text, references[Error, mode]) for code, text in _ERRORS.items()},
            "schemas": definitions["$defs"],
        },
    }


def _json(description: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _inputs(route: Endpoint) -> dict[str, Any]:
    """An action takes what is not in its path as a JSON object."""
    parameters = _parameters(route)
    if route.method == "GET":
        return {"parameters": parameters}
    in_body = [each for each in parameters if each["in"] != "path"]
    schema = {
        "type": "object",
        "properties": {
            each["name"]: each["schema"] | {"description": each["description"]} for each in in_body
        },
        "required": [each["name"] for each in in_body if each["required"]],
        "additionalProperties": False,
    }
    return {
        "parameters": [each for each in parameters if each["in"] == "path"],
        "requestBody": _json("The action's parameters.", schema),
    }


def _parameters(route: Endpoint) -> list[dict[str, Any]]:
    fields = route.parameters.model_json_schema(ref_template=_SCHEMAS + "{model}")
    described = [
        {"name": name, "in": "path", "required": True, "description": "", "schema": {"type": "string"}}
        for name in REPOSITORY_PARAMETERS
        if f"{{{name}}}" in route.path
    ]
    for name, field in fields.get("properties", {}).items():
        # A parameter is left out, never null.
        schema = field.pop("anyOf", [{}])[0] | field
        schema = {key: value for key, value in schema.items() if key != "title" and value is not None}
        described.append(
            {
                "name": name,
                "in": "path" if f"{{{name}}}" in route.path else "query",
                "required": name in fields.get("required", ()),
                "description": schema.pop("description", ""),
                "schema": schema,
            }
        )
    return described
