"""Markdown that leads write, as HTML that is safe to show."""

from functools import lru_cache

from markdown_it import MarkdownIt

# Raw HTML stays text. Images are off because they would tell another host who is reading.
_PARSER = MarkdownIt("js-default", {"breaks": True}).disable("image")


@lru_cache(maxsize=128)  # every work page shows the guideline
def render_markdown(text: str) -> str:
    return str(_PARSER.render(text))
