"""Show results: as text, as plots and as a page."""
