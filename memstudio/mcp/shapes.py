"""The JSON Schemas of tools' arguments, and a check that words its faults as the official server does."""

from typing import Any

Schema = dict[str, Any]

_FAULTS_SHOWN = 20
_DRAFT = {"$schema": "http://json-schema.org/draft-07/schema#"}
_TYPE_NAMES = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
    type(None): "null",
}
_ABSENT = object()


def of_type(name: str, description: str = "", **more: Any) -> Schema:
    return {"type": name, **more} | ({"description": description} if description else {})


def text(description: str = "") -> Schema:
    return of_type("string", description)


def array(items: Schema, description: str = "") -> Schema:
    return of_type("array", description, items=items)


def fields(required: dict[str, Schema], optional: dict[str, Schema] | None = None) -> Schema:
    schema = of_type("object", properties=required | (optional or {}))
    return schema | ({"required": list(required)} if required else {})


def as_input(schema: Schema) -> Schema:
    return _DRAFT | schema


def as_output(schema: Schema) -> Schema:
    return _DRAFT | _closed(schema)


def conform(value: Any, schema: Schema) -> tuple[Any, list[str]]:
    """`value` without the fields that the schema does not name, and the first faults in it."""
    faults: list[str] = []
    return _conform(value, schema, "", faults), faults[:_FAULTS_SHOWN]


def _closed(schema: Schema) -> Schema:
    if "items" in schema:
        return schema | {"items": _closed(schema["items"])}
    if "properties" in schema:
        properties = {name: _closed(inner) for name, inner in schema["properties"].items()}
        return schema | {"properties": properties, "additionalProperties": False}
    return schema


def _conform(value: Any, schema: Schema, path: str, faults: list[str]) -> Any:
    if len(faults) >= _FAULTS_SHOWN or "type" not in schema:
        return value
    expected, received = schema["type"], _TYPE_NAMES.get(type(value), "undefined")
    if expected == "integer" and received == "number" and value == int(value):
        return int(value)
    if expected != received:
        faults.append(f"Invalid input: expected {expected}, received {received} at {path}")
    elif "enum" in schema and value not in schema["enum"]:
        faults.append(f"Invalid option: expected one of {', '.join(schema['enum'])} at {path}")
    elif "items" in schema:
        return [_conform(item, schema["items"], f"{path}[{n}]", faults) for n, item in enumerate(value)]
    elif "properties" in schema:
        # Models often send null for an option that they mean to leave out.
        return {
            name: _conform(value.get(name, _ABSENT), inner, f"{path}.{name}" if path else name, faults)
            for name, inner in schema["properties"].items()
            if name in schema.get("required", ())
            or value.get(name) is not None
            or (name in value and "type" not in inner)
        }
    return value
