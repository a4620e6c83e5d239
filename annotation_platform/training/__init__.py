"""Runs that train a model on a release, and what the model then does for the project.

It may import `releases` and the layers below it. The learning itself is in `spans/learning` and
`worker/training`.
"""
