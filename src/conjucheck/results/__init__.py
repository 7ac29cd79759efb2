"""The records of what the jobs found, as reports and JSON show them."""
