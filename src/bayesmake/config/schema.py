"""The config's JSON Schema, for editors, generated from the classes that check the config."""

import ast
import inspect
import itertools
import json
from typing import Annotated, Any, Literal, Union

from pydantic import BaseModel, Field, create_model
from pydantic.json_schema import GenerateJsonSchema

from bayesmake.config.parse import DEFAULT_PRIOR_WORDS
from bayesmake.config.study import Options, TopLevel
from bayesmake.fields import Settings
from bayesmake.models import MODELS, spec_class


def descriptions(model: type[BaseModel]) -> dict[str, str]:
    """The docstring under each key. Pydantic can collect them, but does so on every import."""
    found = {}
    for kind in reversed(model.__mro__):
        if issubclass(kind, Settings) and kind.__module__ != __name__:
            definition: Any = ast.parse(inspect.getsource(kind)).body[0]
            for pair in itertools.pairwise(definition.body):
                match pair:
                    case ast.AnnAssign(ast.Name(key)), ast.Expr(ast.Constant(str(text))):
                        found[key] = text
    return found


class _Described(GenerateJsonSchema):
    def model_schema(self, schema: Any) -> dict[str, Any]:
        generated, texts = super().model_schema(schema), descriptions(schema["cls"])
        for key, about in generated["properties"].items():
            about |= {"description": texts[key]} if key in texts else {}
        return generated

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _analysis(model: str) -> Any:
    spec: Any = spec_class(model)
    prior: Any = spec.Prior | Literal[DEFAULT_PRIOR_WORDS]
    name: Any = Literal[model]
    return create_model(
        f"{model}_analysis",
        __doc__=spec.__doc__,
        model=(name, model if "formula" in spec.model_fields else ...),  # A formula implies it.
        priors=(dict[str, prior], Field({}, description="Priors, by name.")),
        __base__=(Options, spec),
    )


def json_schema() -> str:
    analysis: Any = Annotated[Union[*map(_analysis, MODELS)], Field(discriminator="model")]
    config = create_model("bayesmake config", analyses=dict[str, analysis], __base__=TopLevel)
    return json.dumps(config.model_json_schema(schema_generator=_Described), indent=1) + "\n"


if __name__ == "__main__":
    print(json_schema(), end="")
