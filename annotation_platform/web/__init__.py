"""Server-rendered pages, in one folder for each subject. `templates/` has the same folders.

A view checks access, calls an operation and renders the result. It may import every layer but `api`
and `cli`.
"""
