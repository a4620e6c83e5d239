"""The REST API, in one folder for each subject.

A route checks access, calls an operation and serializes the result. It may import every layer but
`web` and `cli`.
"""
