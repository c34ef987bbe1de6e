"""The types of the parameters that many scenarios share, each with its limits and meaning."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from sim.radio.channel import Sigma
from sim.scenario import Duration
from sim.settings import Count, Positive
from sim.world.deployment import Length, NodeCount

Nodes = Annotated[NodeCount, Field(description="Number of nodes, anchors included.")]
Anchors = Annotated[Count, Field(description="Nodes that know their own positions.")]
SideM = Annotated[Length, Field(description="Side of the square field.")]
RangeM = Annotated[
    float, Field(ge=1, le=1e6, description="Distance at which half of lone frames decode.")
]
Exponent = Annotated[float, Field(ge=1, le=10, description="Path-loss exponent.")]
ShadowingDb = Annotated[Sigma, Field(description="σ of the loss that is fixed for each link.")]
FadingDb = Annotated[Sigma, Field(description="σ of the loss that varies with each frame.")]
DurationS = Annotated[Duration, Field(description="Simulated time.")]
BatteryJ = Annotated[Positive | None, Field(description="Each node's battery; none for mains.")]
NodesFile = Annotated[
    Path | None,
    Field(description="A table of id, x, y and anchor, in place of nodes, anchors and side_m."),
]
# A bundled method's name, "file.py:Class", or from Python a class or an object: see `choose`.
Choice = Any
