"""The job kinds, as unions on `kind`."""

from typing import Annotated

from pydantic import Field

from blockmotif.schema.association import Association, AssociationResult
from blockmotif.schema.discovery import Discovery, DiscoveryResult
from blockmotif.schema.model_selection import ModelSelection, ModelSelectionResult
from blockmotif.schema.motif import MotifResult, MotifTest
from blockmotif.schema.power_study import PowerStudy, PowerStudyResult
from blockmotif.schema.simulation import Simulation, SimulationResult
from blockmotif.schema.two_sample import TwoSample, TwoSampleResult

JobSpec = Annotated[
    MotifTest | TwoSample | Association | ModelSelection | Simulation | PowerStudy | Discovery,
    Field(discriminator="kind"),
]
JobResult = Annotated[
    MotifResult
    | TwoSampleResult
    | AssociationResult
    | ModelSelectionResult
    | SimulationResult
    | PowerStudyResult
    | DiscoveryResult,
    Field(discriminator="kind"),
]
