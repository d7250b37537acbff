"""The config's JSON Schema, for editors, generated from the classes that check the config."""

import json
from typing import Annotated, Any, Literal, Union

from pydantic import Field, create_model

from bayesmake.config.parse import DEFAULT_PRIOR_WORDS
from bayesmake.config.study import Question, TopLevel
from bayesmake.families import FAMILIES, family_class


def _analysis(model: str) -> Any:
    family: Any = family_class(model)
    prior: Any = family.Prior | Literal[DEFAULT_PRIOR_WORDS]
    return create_model(
        f"{model}_analysis",
        __doc__=family.__doc__,
        model=(Literal[model], ...),
        priors=(dict[str, prior], Field({}, description="Priors, by name.")),
        __base__=(Question, family),
    )


def json_schema() -> str:
    analysis: Any = Annotated[Union[*map(_analysis, FAMILIES)], Field(discriminator="model")]
    config = create_model("bayesmake config", analyses=dict[str, analysis], __base__=TopLevel)
    return json.dumps(config.model_json_schema(), indent=1) + "\n"


if __name__ == "__main__":
    print(json_schema(), end="")
