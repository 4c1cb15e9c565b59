"""One module for each format that `grind export` writes."""
