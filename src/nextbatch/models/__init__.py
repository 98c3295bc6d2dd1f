"""What the results predict. `base` is the interface, and `fit` the way in."""
