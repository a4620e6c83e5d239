"""What a lead does in the browser."""

import re


def press(page, name):
    page.get_by_role("button", name=name).click()


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def fill(page, **fields):
    for name, value in fields.items():
        page.locator(f"main [name={name}]").fill(value)


def start_project(lead, link):
    lead.goto(link)
    fill(lead, name="Lead", email="lead@example.org", password="long enough for tests")
    press(lead, "Make the account")
    follow(lead, "New project")
    fill(lead, name="Listings", text="Drug, Amount")
    press(lead, "Create project")
    lead.wait_for_url(re.compile(r"/projects/\d+/$"))
    return lead.url


def import_listings(lead, listings):
    follow(lead, "Import listings")
    rows = "".join(f'{key},"{text}"\n' for key, text in listings.items())
    file = {"name": "listings.csv", "mimeType": "text/csv", "buffer": f"id,text\n{rows}".encode()}
    lead.locator("input[type=file]").set_input_files(file)
    press(lead, "Upload and preview")
    press(lead, "Import listings")
