"""Reads a head's turn, and whether it is a head at all, from the flow of its face.

When a solid thing turns, each point moves sideways in proportion to its depth. Bent paper has depth
too, but not a nose in front of two eye sockets. A small network, which sees the motion and never
the picture, weighs one against the other.
"""

from dataclasses import dataclass

from rollmark.models.liveness.flow import Flow
from rollmark.models.weights import SHIPPED, shared_network

NETWORK = SHIPPED / "liveness-relief.onnx"


@dataclass(frozen=True, slots=True)
class Relief:
    llr: float  # of a head against a picture, however bent; near 0 if nothing turned
    cut: bool  # the two frames show different pictures, not one thing that moved
    turned: complex  # yaw + i pitch in degrees, positive towards the image's right and down


def relief(flow: Flow) -> Relief:
    (reading,) = shared_network(NETWORK).run(None, {"field": flow.field[None]})
    llr, cut_llr, yaw, pitch = reading.tolist()
    return Relief(llr, cut_llr > 0, complex(yaw, pitch))
