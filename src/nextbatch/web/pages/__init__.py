"""One module for each view of the page. No view fits a model or draws before it answers a GET."""
