"""The default model: an exact Gaussian process. Other folders see it only as a `Model`."""
