"""How long each kind of work holds SQLite's write lock."""
