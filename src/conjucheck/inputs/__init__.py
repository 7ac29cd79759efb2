"""What users give, made plain: numbers, labels, tables and draws."""
