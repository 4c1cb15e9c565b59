"""What the screens are built from, grouped by feature."""
