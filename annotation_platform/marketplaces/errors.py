"""The three ways in which a call to a marketplace fails. Their text never holds a credential."""

from annotation_platform.projects.errors import Refusal


class MarketplaceError(Refusal):
    pass


class Declined(MarketplaceError):
    """The marketplace did not carry out the call, and trying again will not help."""


class TryLater(MarketplaceError):
    """The call was not carried out, but may be later: throttling, no funds, no connection."""


class NotYet(TryLater):
    """Only this call has to wait. The marketplace is well, and other calls can go on."""


class NoReply(MarketplaceError):
    """The call may or may not have been carried out. Ask the marketplace before trying again."""
