"""Guideline versions, their examples and label maps, and the table of gold questions.

It may import `corpus` and the layers below it. What is done with gold is in `crowd/gold`.
"""
