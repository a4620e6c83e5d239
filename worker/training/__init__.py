"""Encoders. The only package that imports torch; `spans/learning/engine.py` is the way in."""
