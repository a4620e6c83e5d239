"""Opening CSV, TSV, workbooks and JSON as one kind of table, and finding its header."""
