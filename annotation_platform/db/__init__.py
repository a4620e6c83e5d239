"""What Crowdspan needs of its database beyond Django: fair turns on SQLite, and named faults."""
