"""The full-screen app that `grind chat` opens."""
