"""Gymnasium environments. Importing this registers them.

None draws anything. Each accepts a `render_mode` even so, as Stable-Baselines3 passes one unasked.
"""

from gymnasium import register

register("nextbatch/GridWorld-v0", "nextbatch.envs.grid_world:GridWorld", max_episode_steps=200)
register(
    "nextbatch/TargetProperties-v0",
    "nextbatch.envs.target_properties:TargetProperties",
    max_episode_steps=100,
)
register("nextbatch/Design-v0", "nextbatch.envs.design:Design")
register("nextbatch/CheapTests-v0", "nextbatch.envs.cheap_tests:CheapTests")
