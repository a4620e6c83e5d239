from tests.marketplaces.prolific.steps import prolific

__all__ = ["prolific"]
