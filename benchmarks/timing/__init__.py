"""Time and memory beside a peer, in one run. Each module runs in the peer's environment."""
