"""Users' draws, made into one array. `sources.draws_in` is the way in."""
