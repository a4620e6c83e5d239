"""What a client of an earlier OpenAPI schema could trip over in a later one."""

_LOWER_LIMITS = ("minimum", "minLength", "minItems")
_UPPER_LIMITS = ("maximum", "maxLength", "maxItems")


def breaking_changes(old, new):
    old, new = _resolved(old["paths"], old), _resolved(new["paths"], new)
    return [
        f"{method.upper()} {path}: {change}"
        for path, operations in old.items()
        for method, before in operations.items()
        for change in _in_operation(before, new.get(path, {}).get(method))
    ]


def _in_operation(old, new):
    if new is None:
        yield "is gone"
        return
    if old["operationId"] != new["operationId"]:  # generated clients name their methods by it
        yield "has another operationId"
    if new.get("security") and any(way not in new["security"] for way in old.get("security", [{}])):
        yield "asks for other credentials"
    yield from _in_value(_parameters(old), _parameters(new), "parameters", sent=True)
    before, after = old.get("requestBody", {}), new.get("requestBody", {})
    if after.get("required") and not before.get("required"):
        yield "needs a body"
    yield from _in_content(before, after, "body", sent=True)
    for status, response in old["responses"].items():
        if status in new["responses"]:
            yield from _in_content(response, new["responses"][status], status, sent=False)
        else:
            yield f"{status} is gone"


def _in_content(old, new, place, *, sent):
    for media, content in old.get("content", {}).items():
        after = new.get("content", {}).get(media, {}).get("schema")
        yield from _in_value(content["schema"], after, place, sent=sent)


def _in_value(old, new, place, *, sent):
    """What a client has `sent` must still be taken; what it reads must still be there."""
    if new is None:
        yield f"{place} is gone"
        return
    yield from (f"{place} {change}" for change in _in_rules(old, new, sent=sent))
    for name, part in old.get("properties", {}).items():
        after = new.get("properties", {}).get(name)
        yield from _in_value(part, after, f"{place}.{name}", sent=sent)
    for key in ("items", "additionalProperties"):
        if isinstance(old.get(key), dict):
            yield from _in_value(old[key], new.get(key), f"{place}[]", sent=sent)
    for part in old.get("oneOf", []):
        if all(any(_in_value(part, each, place, sent=sent)) for each in new.get("oneOf", [new])):
            yield f"{place} lost one of its forms"


def _in_rules(old, new, *, sent):
    narrow, wide = (old, new) if sent else (new, old)
    if old.get("type") != new.get("type"):
        yield "has another type"
    if narrow.get("nullable") and not wide.get("nullable"):
        yield "differs in whether it can be null"
    if required := set(wide.get("required", [])) - set(narrow.get("required", [])):
        yield f"differs in whether it requires {min(required)}"
    if "enum" in new and any(value not in new["enum"] for value in old.get("enum", [object()])):
        yield "lost a choice"
    if sent:
        tighter = [key for key in _LOWER_LIMITS if key in new and new[key] > old.get(key, -1e99)]
        tighter += [key for key in _UPPER_LIMITS if key in new and new[key] < old.get(key, 1e99)]
        yield from (f"has a tighter {key}" for key in tighter)
        if "default" in old and old["default"] != new.get("default"):
            yield "has another default"


def _parameters(operation):
    given = operation.get("parameters", [])
    return {
        "properties": {each["name"]: each["schema"] for each in given},
        "required": [each["name"] for each in given if each.get("required")],
    }


def _resolved(part, schema):
    """With components written out, so that renaming one changes nothing."""
    if isinstance(part, list):
        return [_resolved(each, schema) for each in part]
    if not isinstance(part, dict):
        return part
    if "$ref" in part:
        return _resolved(schema["components"]["schemas"][part["$ref"].rpartition("/")[2]], schema)
    whole = {key: _resolved(value, schema) for key, value in part.items()}
    for each in whole.pop("allOf", []):
        whole = each | whole
    return whole
