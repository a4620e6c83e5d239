from tests.api.conftest import api
from tests.marketplaces.mturk.conftest import turk
from tests.marketplaces.prolific.steps import prolific
from tests.web.conftest import log_in, page

__all__ = ["api", "log_in", "page", "prolific", "turk"]
