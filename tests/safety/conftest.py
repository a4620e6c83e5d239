from tests.mturk.conftest import turk
from tests.prolific.steps import prolific

__all__ = ["prolific", "turk"]
