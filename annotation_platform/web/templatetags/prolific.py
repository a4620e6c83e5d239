"""What the batch page's panel for Prolific needs."""

from django import template

from annotation_platform.marketplaces.prolific.status import status_of

register = template.Library()
register.simple_tag(status_of, name="prolific_status")
