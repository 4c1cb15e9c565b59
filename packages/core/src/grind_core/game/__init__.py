"""The rules of the game. No I/O and no clock."""
