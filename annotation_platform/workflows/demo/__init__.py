"""The demo project: model-written listings, answered by a simulated crowd."""

from annotation_platform.workflows.demo.project import create_demo_project

__all__ = ["create_demo_project"]
