"""What may be made and what is wanted: the spec, the grid of designs, rules, goals and history."""
