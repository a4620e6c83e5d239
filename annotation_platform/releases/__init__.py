"""What leaves Crowdspan as a data set."""
