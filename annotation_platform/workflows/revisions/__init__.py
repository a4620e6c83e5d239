"""From a pilot to a better guideline: disputed words, label maps, and whether a revision helped."""
