from django import template

from annotation_platform.releases.exports import RELEASE_FORMATS

register = template.Library()


@register.simple_tag
def release_formats() -> list[tuple[str, str]]:
    return [(name, each.title) for name, each in RELEASE_FORMATS.items()]
