"""What the results say about untried designs: Gaussian processes and the worth of an experiment."""
