"""Reading what people type: days, times, amounts, schedules and whole quest lines."""
