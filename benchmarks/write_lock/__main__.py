"""The longest write transaction of each kind of job, and of each large request, on SQLite.

A simulated campaign runs from its import to its erasure, while a second process keeps writing. It
exits with 1 where the lock is held for more than a second, or a kind of job was not measured.
"""

import argparse
import os
import signal
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import django
from django.core.management import call_command

from tests.stack.installation import Installation

TARGET_SECONDS = 1.0


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.write_lock", description=__doc__)
    parser.add_argument("--listings", type=int, default=30_000, help="each has five answers")
    parser.add_argument("--without", nargs="*", default=[], help="parts, such as train or rehearse")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    with TemporaryDirectory() as folder:
        environment = Installation(Path(folder)).environment
        os.environ.clear()
        os.environ.update(environment, DJANGO_SETTINGS_MODULE="annotation_platform.settings")
        django.setup()
        call_command("migrate", verbosity=0)
        from annotation_platform.workflows.background import JOB_KINDS  # models load after set-up
        from benchmarks.write_lock import campaign, watch

        with watch.watching() as holds:
            campaign.Campaign(holds, Path(folder), options.listings).run(options.without)
    print(f"\n{'':40} longest hold, s | its CPU s | the other writer's longest wait, s")
    for name, (seconds, cpu, waited) in sorted(holds.longest.items(), key=lambda row: -row[1][1]):
        print(f"{name:48} {seconds:7.2f} | {cpu:9.2f} | {waited:5.2f}")
    if unmeasured := [kind for kind in JOB_KINDS if f"job: {kind}" not in holds.longest]:
        print(f"not measured: {', '.join(unmeasured)}")
    print(f"load average: {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores")
    too_long = any(each.seconds > TARGET_SECONDS for each in holds.longest.values())
    sys.exit(bool(unmeasured) or too_long)


if __name__ == "__main__":
    main()
