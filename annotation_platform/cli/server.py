"""The commands that need the database. Django is imported only when one of them runs."""

import os
import signal
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from annotation_platform.spans.errors import InputError

DataDir = Annotated[
    Path | None,
    typer.Option(
        envvar="CROWDSPAN_DATA_DIR",
        file_okay=False,
        help="Where the database, uploads and secret are kept.  [default: ./crowdspan-data]",
    ),
]


def run(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    data_dir: DataDir = None,
    worker: Annotated[bool, typer.Option(help="Run the background work too.")] = True,
) -> None:
    """Bring the database up to date, then serve the site until Ctrl-C."""
    from annotation_platform.cli import serving
    from annotation_platform.cli.supervisor import background_work

    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with serving.listen(host, port) as listener:
        _choose_settings(data_dir)
        serving.prepare_database()
        with background_work() if worker else nullcontext():
            serving.serve(listener)


def demo(data_dir: DataDir = None) -> None:
    """Add the demo project to the operator's account."""
    from annotation_platform.cli import serving

    _choose_settings(data_dir)
    serving.prepare_database()

    from annotation_platform.projects.models import User
    from annotation_platform.workflows.demo import create_demo_project

    operator = User.objects.filter(is_operator=True).order_by("id").first()
    if operator is None:
        raise InputError("there is no account yet: start `crowdspan run` and open its set-up link")
    typer.echo(f'Added "{create_demo_project(operator)}" for {operator.email}.')


def manage(arguments: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Run one of Django's commands, such as changepassword."""
    from django.core.management import execute_from_command_line

    from annotation_platform.cli.supervisor import background_work

    arguments = arguments or []
    _choose_settings(None)
    # runserver starts itself again, with RUN_MAIN set, whenever the code changes.
    needs_worker = arguments[:1] == ["runserver"] and "RUN_MAIN" not in os.environ
    with background_work() if needs_worker else nullcontext():
        execute_from_command_line(["crowdspan manage", *arguments])


def _choose_settings(data_dir: Path | None) -> None:
    """Through the environment, which the background processes inherit."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotation_platform.settings")
    if data_dir is not None:
        os.environ["CROWDSPAN_DATA_DIR"] = str(data_dir.expanduser().resolve())


COMMANDS = (run, demo, manage)
# Every option after `manage` is Django's, --help among them.
CONTEXT_SETTINGS = {"manage": {"ignore_unknown_options": True, "help_option_names": []}}
