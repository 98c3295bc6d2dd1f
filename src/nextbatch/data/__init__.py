"""What has been measured, as arrays, and which results are better."""
