"""The types of config values. Scalars arrive as typed text; these turn them into values."""

import re
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
)

NAME_PATTERN = r"\w[\w-]{0,63}"


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )


def one_of(choices: str) -> WrapValidator:
    """Report a union's failure in one sentence, not one for each of its members."""

    def validate(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(f"should be {choices}, not {value!r}") from None

    return WrapValidator(validate)


def _from_exponent(value: Any) -> Any:
    is_exponent = isinstance(value, str) and re.fullmatch(r"\d+(\.\d+)?[eE]\+?\d{1,2}", value)
    return float(value) if is_exponent else value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _distinct(values: list[Any]) -> list[Any]:
    if repeated := [value for index, value in enumerate(values) if value in values[:index]]:
        raise ValueError(f"lists {repeated[0]!r} twice")
    return values


def _folder_name(name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name):
        raise ValueError("names a folder, so use up to 64 letters, digits, '_' or '-'")
    return name


def listed(item: Any) -> tuple[Any, ...]:
    """Annotations for a list without repeats, which may be written as its only item."""
    return BeforeValidator(_as_list, list[item] | item), AfterValidator(_distinct)


Whole = Annotated[int, BeforeValidator(_from_exponent)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_from_exponent)]
Positive = Annotated[float, Field(gt=0)]
Probability = Annotated[float, Field(gt=0, lt=1)]
Name = Annotated[str, AfterValidator(_folder_name)]
Text = Annotated[
    str, Field(min_length=1), WithJsonSchema({"type": ["string", "number", "boolean"]})
]
Texts = Annotated[list[Text], *listed(Text)]
SampleSize = Annotated[Count | Literal["all"], one_of("a number of rows or 'all'")]
NumberOrSample = Annotated[float | Literal["sample"], one_of("a number or 'sample'")]
