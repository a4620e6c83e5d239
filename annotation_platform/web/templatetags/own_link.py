"""What the pages of a batch need to know about our own link."""

from django import template

from annotation_platform.marketplaces.link.invitations import needs_invitation

register = template.Library()
register.filter(needs_invitation)
