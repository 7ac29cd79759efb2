"""A user's own model, as the rest of the package needs it. Each language has a folder."""
