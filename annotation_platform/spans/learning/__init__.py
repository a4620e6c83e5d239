"""Training and prediction, without Django. What needs torch lives in `worker/training/`.

`engine.py` is the way in for one run, and `search.py` for several.
"""
