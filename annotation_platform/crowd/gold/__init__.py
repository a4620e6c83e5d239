"""Gold questions: making, importing and correcting them, asking them, and storing grades.

It may import the other folders of `crowd`, and the layers below that. The rule that grades an
answer is in `spans/gold.py`.
"""
