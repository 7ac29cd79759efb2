"""Integration of any density of a few coordinates. `integration.integrate` tells the story."""
