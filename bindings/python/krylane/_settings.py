"""Arguments and settings as the library's keys, which are text."""

from collections.abc import Iterator, Mapping


def keys_of(settings: Mapping[str, object] | None, arguments: Mapping[str, object]) -> dict[str, str]:
    """`arguments` are by key, and None if they were left out."""
    if not isinstance(settings, Mapping | None):
        raise TypeError(f"settings must be a dict, but is a {type(settings).__name__}")
    keys: dict[str, str] = {}
    given = {key: value for key, value in arguments.items() if value is not None}
    for key, text in [*_flattened(settings or {}), *_flattened(given)]:
        if keys.setdefault(key, text) != text:
            raise ValueError(f"{key} is given twice, as {keys[key]} and as {text}")
    return keys


def _flattened(section: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in section.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", str(value)
