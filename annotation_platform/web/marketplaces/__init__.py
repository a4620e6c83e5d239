"""The pages for our own link, Prolific, MTurk and rehearsals."""
