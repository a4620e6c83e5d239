"""Keeping what people typed from running as a formula when a CSV file is opened."""

_FORMULA_STARTS = ("=", "+", "-", "@")


def as_text(cell: str) -> str:
    """A leading apostrophe makes a spreadsheet show the cell instead of working it out."""
    is_risky = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_risky else cell
