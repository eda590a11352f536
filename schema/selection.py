"""How every analysis picks its input."""

import operator
from typing import Annotated, Self

from pydantic import AliasChoices, BeforeValidator, Field, field_validator, model_validator

from blockmotif.schema.base import Spec, Text
from blockmotif.schema.patterns import compile_pattern


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int | float) else value


Texts = Annotated[
    list[Text],
    Field(min_length=1),
    BeforeValidator(_as_list, json_schema_input_type=list[Text] | Text),
]
"""A list of text; one value stands for a list of one."""

Fraction = Annotated[float, Field(gt=0, le=1)]


class Exclusion(Spec):
    not_: Texts = Field(alias="not")
    """Keep everything but these values."""


class Range(Spec):
    """Keep the numbers that meet every bound given. What has no value is left out."""

    lt: float | None = None
    le: float | None = Field(None, validation_alias=AliasChoices("le", "lte"))
    gt: float | None = None
    ge: float | None = Field(None, validation_alias=AliasChoices("ge", "gte"))

    @model_validator(mode="after")
    def _check_some(self) -> Self:
        if all(bound is None for _, bound in self):
            raise ValueError("give a list of values, or not, or one of lt, le, gt and ge")
        return self

    def holds(self, number: float) -> bool:
        bounds = ((name, bound) for name, bound in self if bound is not None)
        return all(getattr(operator, name)(number, bound) for name, bound in bounds)


Filter = dict[Text, Texts | Exclusion | Range]


class Derive(Spec):
    """Make node attributes from the named groups of a regular expression."""

    from_: Text = Field(alias="from")
    """The node attribute to search; `id` is the node's id."""
    pattern: Text
    """In RE2 syntax, such as `(?P<hemisphere>[LR])_(?P<region>.+)`."""

    @field_validator("pattern")
    @classmethod
    def _check_pattern(cls, pattern: str) -> str:
        compile_pattern(pattern)
        return pattern


class EdgeFilter(Spec):
    min_weight: float | None = None
    """Keep edges of at least this weight."""
    max_weight: float | None = None
    """Keep edges of at most this weight; below 0, the negative ones."""
    top_fraction: Fraction | None = None
    """Keep each graph's strongest edges, up to this fraction of its selected pairs. Edges that
    tie with the weakest one kept are all kept. If `max_weight` leaves only negative edges, the
    strongest are the most negative."""

    @property
    def negative(self) -> bool:
        return self.max_weight is not None and self.max_weight <= 0

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        low, high = self.min_weight, self.max_weight
        if low is not None and high is not None and low > high:
            raise ValueError("min_weight is above max_weight, which leaves no edge")
        return self


class Selection(Spec):
    dataset: Text
    graphs: Filter = {}
    """Keep graphs by attribute; `name` is the graph's name."""
    derive: Derive | None = None
    nodes: Filter = {}
    """Keep nodes by attribute."""
    edges: EdgeFilter = Field(default_factory=EdgeFilter)
    subject: Text | None = None
    """The graph attribute that says whose scan it is. By default `participant_id`, and a graph
    without one is its own subject."""


class Sweep(Spec):
    """Repeat the analysis at each threshold of one list."""

    min_weight: Annotated[list[float], Field(min_length=1, max_length=100)] | None = None
    top_fraction: Annotated[list[Fraction], Field(min_length=1, max_length=100)] | None = None

    @model_validator(mode="after")
    def _check_one_list(self) -> Self:
        if (self.min_weight is None) == (self.top_fraction is None):
            raise ValueError("give either min_weight or top_fraction")
        return self
