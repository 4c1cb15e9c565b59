"""The conversation, drawn line by line in a single widget."""
