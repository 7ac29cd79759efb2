"""What users ask for. Each job builds its result once."""
