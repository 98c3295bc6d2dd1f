"""What the user states: variables, rules and goals. Plain data, quick to import."""
