"""What the API's requests hold. OpenAPI names its schemas after these classes."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

_Probability = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]


class _Body(BaseModel):
    # A misspelt deadline must not be ignored, nor `true` be taken for a probability.
    model_config = ConfigDict(extra="forbid", strict=True)


class Join(_Body):
    forecasters: list[str]


class Leave(_Body):
    forecaster: str


class Open(_Body):
    event: str
    deadline: str | None = None
    available: list[str] | None = None
    default_forecast: _Probability = 0.5


class Report(_Body):
    event: str
    probability: _Probability
    forecaster: str | None = None


class Lock(_Body):
    events: list[str]


class Resolve(_Body):
    event: str
    outcome: str | bool | float = Field(
        description="yes, no or void, in any spelling that a table may use.", examples=["yes"]
    )
    correct: bool = False


class Token(_Body):
    forecaster: str | None = None
