"""What a player can do. Each action takes plain input and returns a receipt."""
