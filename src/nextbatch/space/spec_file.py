"""Loads a spec from TOML or a dict, and words what is wrong with it."""

import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from nextbatch.errors import InputError
from nextbatch.space.spec import Spec

SpecSource = Spec | Mapping[str, Any] | str | PathLike[str]


def load_spec(source: SpecSource) -> Spec:
    if isinstance(source, Spec):
        return source
    if not isinstance(source, Mapping):
        return parse_spec(Path(source).read_bytes(), str(source))
    try:
        return Spec.model_validate(source)
    except ValidationError as error:
        raise InputError(str(error)) from None


def parse_spec(content: str | bytes, name: str = "spec") -> Spec:
    return load_spec(tomllib.loads(content if isinstance(content, str) else content.decode()))


def spec_dict(spec: Spec) -> dict[str, Any]:
    """The spec as plain data, fit for JSON and TOML, which `load_spec` turns back into an equal spec."""
    return spec.model_dump(mode="json", exclude_defaults=True)


def spec_text(spec: Spec) -> str:
    import tomli_w

    return tomli_w.dumps(spec_dict(spec))
