"""The `crowdspan` command, one module for each command or group.

It may import every layer but `web` and `api`. A command on files must start without Django.
"""
