"""Argument schemas, from a function's signature and docstring."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, TypeAdapter, create_model
from pydantic.json_schema import GenerateJsonSchema

TOKEN_PARAMETER = "cancellation_token"


def unwrapped(function: Callable[..., Any]) -> Callable[..., Any]:
    return unwrapped(function.func) if isinstance(function, partial) else function


def get_signature(function: Callable[..., Any]) -> inspect.Signature:
    """The signature, in which an annotation that is not defined is left unevaluated."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def read_docstring(function: Callable[..., Any]) -> tuple[str, dict[str, str]]:
    """A function's description, with what it returns, and those of its arguments."""
    from docstring_parser import parse

    docstring = parse(inspect.getdoc(unwrapped(function)) or "")
    arguments = {p.arg_name: p.description for p in docstring.params if p.description}
    description = (docstring.description or "").strip()
    if returns := docstring.returns and docstring.returns.description:
        description = f"{description} Returns: {returns}".strip()
    return description, arguments


def arguments_model(
    name: str, function: Callable[..., Any], descriptions: dict[str, str]
) -> type[BaseModel]:
    """A model with a field for each argument that a caller of the tool should give."""
    bound = function.keywords if isinstance(function, partial) else {}
    fields: dict[str, Any] = {}
    for index, parameter in enumerate(get_signature(function).parameters.values()):
        variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if variadic or parameter.name == TOKEN_PARAMETER or parameter.name in bound:
            continue
        annotation = _type_of(parameter, function, name)
        notes = get_args(annotation)[1:] if get_origin(annotation) is Annotated else ()
        described = next((n for n in notes if isinstance(n, str)), descriptions.get(parameter.name))
        details: dict[str, Any] = {"description": described} if described else {}
        # An alias lets an argument have a name that pydantic keeps for itself, like `json`.
        fields[f"argument_{index}"] = (
            Annotated[annotation, Field(alias=parameter.name, **details)],
            ... if parameter.default is parameter.empty else parameter.default,
        )
    return create_model(name, __config__=ConfigDict(extra="forbid"), **fields)


def _type_of(parameter: inspect.Parameter, function: Callable[..., Any], tool: str) -> Any:
    """The argument's type, with quoted names looked up where the function was defined."""
    needed = f"The tool {tool} needs a type for its argument {parameter.name!r}"
    if parameter.annotation is parameter.empty:
        raise TypeError(
            f"{needed}, as in `{parameter.name}: str`. "
            "The model is told what to pass from the types."
        )
    source = inspect.unwrap(unwrapped(function))
    names = getattr(source, "__globals__", None) or getattr(source.__call__, "__globals__", {})
    alone = SimpleNamespace(__annotations__={"argument": parameter.annotation})
    try:
        annotation = get_type_hints(alone, names, include_extras=True)["argument"]
        TypeAdapter(annotation).json_schema()
    except NameError as error:
        raise TypeError(f"{needed} that is defined outside any function: {error}.") from None
    except PydanticUserError:
        raise TypeError(
            f"{needed} that a model can write as JSON, unlike {parameter.annotation}. Use str, a "
            "number, a list, a dataclass or a pydantic model: a file's name, say, for a table."
        ) from None
    return annotation


class _WithoutTitles(GenerateJsonSchema):
    """A title only repeats the field's name, and costs tokens in every request."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def parameters_of(arguments: type[BaseModel]) -> dict[str, Any]:
    schema = arguments.model_json_schema(schema_generator=_WithoutTitles)
    schema.pop("title", None)
    schema.pop("description", None)
    return {"required": [], "additionalProperties": False, **schema}
