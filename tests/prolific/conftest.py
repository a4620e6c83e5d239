from tests.prolific.steps import prolific

__all__ = ["prolific"]
