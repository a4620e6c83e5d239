"""Operations that span several subjects, such as erasing, syncing and the background sweep.

It may import `machines` and the layers below it. An operation on one subject belongs in that
subject's folder.
"""
