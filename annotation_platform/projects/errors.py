"""How an operation says no. Pages and the API show the text as it is."""


class Refusal(Exception):
    """A well-formed request that the present state does not allow."""
