"""What conjucheck itself writes: problem files, other documents and saved runs."""
