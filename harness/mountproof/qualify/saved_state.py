"""The scenario that upgrades servers which have the user's own state."""

from mountproof.scenario.load import Loaded
from mountproof.scenario.model import SavedState, Scenario

NAME = "saved-state"


def upgrade_of(state: SavedState) -> Loaded:
    """The second start shows what the new release saves, as the first shows what it reads."""
    scenario = Scenario.model_validate(
        {
            "name": NAME,
            "description": "A server with your snapshot keeps its volumes, claims and plugins through the upgrade.",
            "saved_state": state,
            "cluster": {"clients": 0},
            "steps": [{"upgrade": "server-1"}, {"restart": "server-1"}],
        }
    )
    return Loaded(scenario, NAME, own=True)
