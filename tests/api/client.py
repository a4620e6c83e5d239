"""A client of the API, as a script would use it."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from annotation_platform.projects.accounts import create_api_token


class Form(dict):
    """A body that is sent as multipart form data. A file is a pair of name and content."""


class Api:
    def __init__(self, user=None, base="/api/v1/"):
        headers = {"Authorization": f"Token {create_api_token(user)}"} if user else {}
        self.client, self.base = Client(headers=headers, enforce_csrf_checks=True), base

    def send(self, method, path, body=None):
        """A `body` of text is sent as it is; others are written as JSON."""
        url = path if path.startswith(("/", "http")) else self.base + path
        if isinstance(body, Form):
            return self.client.post(url, {key: _part(value) for key, value in body.items()})
        text = "" if body is None else body if isinstance(body, str) else json.dumps(body)
        response = self.client.generic(method, url, text, "application/json")
        if response.streaming:
            response.file = response.getvalue().decode(errors="replace")
        return response

    def expect(self, status, method, path, body=None):
        response = self.send(method, path, body)
        assert response.status_code == status, response.content
        return response.json() if response.content else None

    def get(self, path):
        return self.expect(200, "GET", path)

    def rows(self, path):
        return self.get(path)["results"]

    def post(self, path, body=None):
        return self.expect(200, "POST", path, body)

    def create(self, path, body):
        return self.expect(201, "POST", path, body)


def in_project(project, user):
    return Api(user, f"/api/v1/projects/{project.pk}/")


def _part(value):
    if isinstance(value, list):
        return [_part(item) for item in value]
    return SimpleUploadedFile(value[0], value[1].encode()) if isinstance(value, tuple) else value
