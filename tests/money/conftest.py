from tests.api.conftest import api
from tests.mturk.conftest import turk
from tests.prolific.steps import prolific
from tests.web.conftest import log_in, page

__all__ = ["api", "log_in", "page", "prolific", "turk"]
