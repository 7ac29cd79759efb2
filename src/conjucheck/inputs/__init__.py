"""What users give, made plain. `sources.draws_in` is the way in for draws."""
