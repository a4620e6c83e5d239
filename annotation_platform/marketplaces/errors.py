"""The three ways in which a call to a marketplace fails. Their text never holds a credential."""

from annotation_platform.projects.errors import Refusal


class MarketplaceError(Refusal):
    pass


class Declined(MarketplaceError):
    """It did not happen, and trying again will not help."""


class TryLater(MarketplaceError):
    """It did not happen, but may later: throttling, no funds, no connection."""


class NotYet(TryLater):
    """Only this one has to wait: the marketplace is well, and others can go on."""


class NoReply(MarketplaceError):
    """It may or may not have happened. Ask before trying again."""
