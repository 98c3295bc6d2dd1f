"""Many simulated campaigns at once, to compare strategies and to reproduce published figures."""
