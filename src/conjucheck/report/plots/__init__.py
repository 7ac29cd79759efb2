"""Figures. They bypass pyplot, so no global setting or figure list is touched."""
