from tests.cli.conftest import crowdspan
from tests.marketplaces.mturk.conftest import turk
from tests.marketplaces.prolific.steps import prolific
from tests.web.conftest import log_in, page

__all__ = ["crowdspan", "log_in", "page", "prolific", "turk"]
