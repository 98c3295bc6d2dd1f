"""Ways to choose the next experiments. `batch.next_batch` is the way in."""
