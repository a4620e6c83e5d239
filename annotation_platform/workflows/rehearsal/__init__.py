"""A simulated crowd that works through a batch at a marketplace's stand-in, for play money."""
