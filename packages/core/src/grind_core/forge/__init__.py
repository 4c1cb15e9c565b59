"""What runs with nobody watching: reminders, rules, calendars and delegated goals."""
