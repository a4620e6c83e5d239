"""What the routes of all subjects share: access checks, fields, paging and errors."""
