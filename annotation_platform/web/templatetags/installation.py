"""What is wrong with the installation, for the pages on which it matters."""

from django import template

from annotation_platform.crowd.money.ledger import is_frozen
from annotation_platform.projects.workers import worker_warnings

register = template.Library()
register.simple_tag(worker_warnings)
register.simple_tag(is_frozen, name="spending_is_frozen")
