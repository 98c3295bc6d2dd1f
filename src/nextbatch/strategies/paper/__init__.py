"""The five methods of Xian et al. (2025), as published."""
