"""The OpenAPI description, made from the routes themselves."""

from collections.abc import Sequence
from typing import Any

from pydantic.json_schema import JsonSchemaMode, models_json_schema

from whyred.model.base import Model
from whyred_functions.api.routing import Endpoint

_SCHEMAS = "#/components/schemas/"
_ERRORS = {
    "400": "A parameter is wrong; the text names it.",
    "401": "No token, or one that is unknown or revoked.",
    "403": "The token may read only the quarantine list.",
    "404": "No such repository, or nothing of that name in it.",
    "503": "Try again after `Retry-After` seconds.",
}
_ABOUT = (
    "Why CI is red. Read-only. Within version 1, fields are added but never renamed or removed. "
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
                    "operationId": route.answer.__name__,
                    "summary": route.answer.__doc__,
                    "parameters": _parameters(route),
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


def _parameters(route: Endpoint) -> list[dict[str, Any]]:
    fields = route.parameters.model_json_schema(ref_template=_SCHEMAS + "{model}")
    described = []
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
