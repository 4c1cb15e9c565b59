"""What the companion may do: levels, rules, the decision, and the sandbox."""
