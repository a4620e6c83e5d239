"""Start an installed `crowdspan` in an empty folder; load a page, its static files and the demo."""

import os
import re
import subprocess
import sys
import tempfile
import threading
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

MAKE_OPERATOR = "User.objects.create(email='operator@example.org', is_operator=True)"


def load(url):
    with build_opener(ProxyHandler({})).open(url, timeout=30) as response:
        return response.read()


def check_pages(server):
    link = next((line.split()[-1] for line in server.stdout if "/setup/?token=" in line), None)
    assert link, "the server printed no set-up link"
    page = load(link).decode()
    assert 'type="password"' in page, page
    static_files = re.findall(r'"(/static/[^"]+)"', page)
    assert static_files, "the page names no static file"
    for path in static_files:
        assert load(urljoin(link, path)), f"{path} is empty"
    print(f"The wheel served the set-up page and {len(static_files)} static files.")


def main(crowdspan):
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder, "env": {"PATH": os.defpath}, "text": True}
        command = [crowdspan, "run", "--port=0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as server:
            watchdog = threading.Timer(120, server.kill)
            watchdog.start()
            try:
                check_pages(server)
            finally:
                watchdog.cancel()
                server.terminate()
        for arguments in (["manage", "--", "shell", "-c", MAKE_OPERATOR], ["demo"]):
            subprocess.run([crowdspan, *arguments], check=True, **options)


if __name__ == "__main__":
    main(sys.argv[1])
