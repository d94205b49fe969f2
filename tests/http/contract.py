"""Checks every response of the tests against docs/openapi.json.

The published description leaves room for later additions. Here it is closed: a field or a value that it
does not name is a failure. On a machine without jsonschema, set TEST_CONTRACT=off.
"""

import functools
import json
import os
import re
from urllib.parse import urlsplit

from harness import ROOT

DESCRIPTION = json.loads((ROOT / "docs/openapi.json").read_text())
# What the description's `default` response says that any request can get.
ANYWHERE = {400, 401, 403, 405, 413, 422, 503, 507}
# Validation is slow, and a long list's items are all alike.
CHECKED_ITEMS = 12


def resolve(node):
    if "$ref" not in node:
        return node
    return functools.reduce(dict.get, node["$ref"].split("/")[1:], DESCRIPTION)


def closed(schema):
    """The schema with nothing left open."""
    schema = dict(schema)
    if "x-extensible-enum" in schema:
        schema["enum"] = schema["x-extensible-enum"]
    if "anyOf" in schema:
        schema["anyOf"] = [closed(choice) for choice in schema["anyOf"]]
    for keyword in {"items", "additionalProperties"} & schema.keys():
        if isinstance(schema[keyword], dict):
            schema[keyword] = closed(schema[keyword])
    if "properties" in schema:
        schema["properties"] = {name: closed(field) for name, field in schema["properties"].items()}
        schema["additionalProperties"] = False
    return schema


@functools.cache
def validator(schema_text):
    import jsonschema

    schemas = {name: closed(schema) for name, schema in DESCRIPTION["components"]["schemas"].items()}
    return jsonschema.Draft202012Validator(
        {**closed(json.loads(schema_text)), "components": {"schemas": schemas}}
    )


def is_described(schema_name, value):
    return validator(json.dumps({"$ref": f"#/components/schemas/{schema_name}"})).is_valid(value)


def shortened(value):
    if isinstance(value, dict):
        return {name: shortened(field) for name, field in value.items()}
    if isinstance(value, list):
        return [shortened(item) for item in value[: CHECKED_ITEMS - 1] + value[CHECKED_ITEMS - 1 :][-1:]]
    return value


def described_responses(method, path):
    for pattern, operations in DESCRIPTION["paths"].items():
        if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", pattern), path):
            return operations.get("get" if method == "HEAD" else method.lower(), {}).get("responses", {})
    return None


def described_response(method, path, status):
    """Nothing for what lies outside the API: the dashboard's files, and a browser's preflight."""
    responses = described_responses(method, path)
    if responses and str(status) in responses:
        return resolve(responses[str(status)])
    if status in ANYWHERE or (status == 404 and responses is None):
        return DESCRIPTION["components"]["responses"]["Refused"]
    outside = (ROOT / "web" / path.lstrip("/")).is_file() or (method, status) == ("OPTIONS", 204)
    assert outside, f"{status} is not described for {method} {path}"
    return None


def check_response(method, path, response):
    assert response.status != 500, (method, path, response.body)
    if os.environ.get("TEST_CONTRACT") == "off":
        return
    described = described_response(method, urlsplit(path).path, response.status)
    if described is None:
        return
    for name, header in described.get("headers", {}).items():
        assert name in response.headers or not header["required"], f"{method} {path} lacks {name}"
    if "content" not in described:
        assert not response.body
        return
    media_type = response.headers.get_content_type()
    assert media_type in described["content"], f"{media_type} is not described for {method} {path}"
    schema = described["content"][media_type].get("schema")
    if schema and method != "HEAD":
        body = response.json()
        validator(json.dumps(schema)).validate(shortened(body))
        assert response.status < 400 or body["status"] == response.status
