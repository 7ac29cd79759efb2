"""What every layer needs, and that knows no model: errors, limits, arrays, labels and JSON."""
