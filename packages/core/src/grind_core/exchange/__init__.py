"""Bringing a life in, taking it out, and never losing it: import, export, backup and sync."""
