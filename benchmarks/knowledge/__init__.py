"""What related work, simulations, other results and descriptors are worth."""
