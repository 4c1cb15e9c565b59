"""Receipts and views as lines of toned text, which each front end paints its own way."""
