"""What readers and writers share: files, JSON, ids and other values, and counting losses."""
