"""The posterior of a user's own model, in the forms that a file can hold."""
