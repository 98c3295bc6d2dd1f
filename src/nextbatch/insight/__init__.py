"""What the model makes of a campaign, in plain words: why each design, how far to trust it, when to stop."""
