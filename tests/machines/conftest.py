from tests.cli.conftest import crowdspan
from tests.mturk.conftest import turk
from tests.prolific.steps import prolific
from tests.web.conftest import log_in, page

__all__ = ["crowdspan", "log_in", "page", "prolific", "turk"]
