"""Reinforcement learning: a small network, replay, and the Q-learning that uses them."""
