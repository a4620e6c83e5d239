import os
import signal
import socket

import httpx
import pytest

from tests.stack.installation import setup_link
from tests.stack.processes import free_port, living_processes, wait_for


def wait_until_gone(pids):
    wait_for(lambda: not pids & living_processes().keys(), "the children to end", seconds=10)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_it_serves_the_set_up_page_and_stops_cleanly(default_setup, stop):
    server = default_setup.run()
    assert httpx.get(setup_link(server), trust_env=False).status_code == 200
    children = wait_for(server.descendants, "the built-in worker")

    server.popen.send_signal(stop)

    assert server.popen.wait(15) == 0
    assert not children & living_processes().keys()
    assert "Traceback" not in server.output


@pytest.mark.slow
def test_a_dead_child_is_replaced_and_none_outlives_a_killed_parent(default_setup):
    server = default_setup.run()
    [first] = wait_for(server.descendants, "the built-in worker")
    os.kill(first, signal.SIGKILL)
    replacement = wait_for(lambda: server.descendants() - {first}, "another worker")
    assert "restarting it" in server.output

    server.kill()

    wait_until_gone(replacement)


@pytest.mark.slow
def test_celerys_pool_does_not_outlive_a_killed_parent(full_setup):
    server = full_setup.run()
    wait_for(lambda: len(server.descendants()) >= 6, "beat, the worker and its pool of four")
    children = server.descendants()

    server.kill()

    wait_until_gone(children)


@pytest.mark.slow
def test_a_busy_port_is_one_line(default_setup):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = default_setup.command("run", f"--port={port}")
    assert result.returncode == 1
    assert result.stderr == f"Error: port {port} is in use: choose another with --port\n"


def test_a_database_out_of_reach_is_one_line(default_setup):
    default_setup.environment["DATABASE_URL"] = f"postgres://u:secret@127.0.0.1:{free_port()}/d"
    result = default_setup.command("run", "--port=0")
    [line] = result.stderr.splitlines()
    assert line.startswith("Error: cannot open the database")
    assert "secret" not in line


@pytest.mark.slow
def test_a_database_that_never_answers_is_given_up_on(default_setup):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        default_setup.environment["DATABASE_URL"] = f"postgres://u:secret@127.0.0.1:{port}/d"
        result = default_setup.command("run", "--port=0")
    [line] = result.stderr.splitlines()
    assert line.startswith("Error: cannot open the database")
    assert line.endswith("timeout expired")


@pytest.mark.slow
def test_the_demo_command_needs_an_operator(default_setup):
    assert "there is no account yet" in default_setup.command("demo").stderr
    default_setup.python("User.objects.create(email='op@example.org', is_operator=True)")
    added = default_setup.command("demo")
    assert added.stdout.endswith('simulated crowd" for op@example.org.\n')
