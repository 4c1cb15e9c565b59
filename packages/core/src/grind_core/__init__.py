"""The game, its vault and the companion, with no user interface."""
