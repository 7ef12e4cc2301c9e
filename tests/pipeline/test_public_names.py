"""A program written against an earlier release keeps working: names may be added, but none removed or renamed.

fixtures/public-names.txt is what `public_names` gave on each release, the latest being commit f7d313d.
"""

import inspect
from dataclasses import fields
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel
from typer.main import get_command

import dyetrace.pipeline as api
from dyetrace.pipeline.cli.app import app_for
from dyetrace.stages.extract.models import RuleFile


def of_function(title, function):
    parameters = inspect.signature(function).parameters.values()
    for position, each in enumerate(parameters):
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{title} takes {each.name} at position {position}"
        if each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{title} takes {each.name}="
        if each.kind is each.VAR_KEYWORD:
            yield f"{title} takes any keyword"
    required = [it.name for it in parameters if it.default is it.empty and it.kind is not it.VAR_KEYWORD]
    yield f"{title} requires {required}"


def of_command(title, command):
    for each in command.params:
        if each.param_type_name == "option":
            yield from (f"{title} {flag}{'' if each.is_flag else ' VALUE'}" for flag in each.opts + each.secondary_opts)
    yield f"{title} has arguments {[each.name for each in command.params if each.param_type_name == 'argument']}"
    for name, inner in getattr(command, "commands", {}).items():
        yield from of_command(f"{title} {name}", inner)


def of_keys(title, annotation):
    if get_origin(annotation) is Literal:
        yield from (f"{title} = {choice}" for choice in get_args(annotation))
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield f"{title} requires {sorted(name for name, it in annotation.model_fields.items() if it.is_required())}"
        for name, field in annotation.model_fields.items():
            yield f"{title}.{name}"
            yield from of_keys(f"{title}.{name}", field.annotation)
    else:
        for inner in get_args(annotation):
            yield from of_keys(title, inner)


def public_names():
    yield from (f"python {name}" for name in api.__all__ if getattr(api, name))
    for function in (api.run, api.prepare, api.Result.tables, api.Prepared.solve):
        yield from of_function(f"python {function.__qualname__}", function)
    yield from (f"python Result.{field.name}" for field in fields(api.Result) if not field.name.startswith("_"))
    prepared = api.prepare({"edges": {"src": ["a"], "dst": ["b"]}}, engine="cpu")
    yield from (f"python Prepared.{name}" for name in dir(prepared) if not name.startswith("_"))
    yield from of_command("dyetrace", get_command(app_for()))
    yield from of_keys("job", api.Job)
    yield from of_keys("rules", RuleFile)


def test_nothing_public_is_gone(project):
    promised = (Path(__file__).parents[1] / "fixtures" / "public-names.txt").read_text().splitlines()
    assert sorted(set(promised).difference(public_names())) == []
