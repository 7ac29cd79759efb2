"""Variables whose exact distributions the user names."""
