"""The routes for our own link, Prolific, MTurk and rehearsals."""
