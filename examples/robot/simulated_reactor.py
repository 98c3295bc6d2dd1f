"""Stands in for a robot: reads one design as JSON, and prints its simulated result."""

import json
import sys

design = json.load(sys.stdin)
size = 12 + 0.6 * design["temperature"] / design["flow"] ** 0.3 / (1 + 0.4 * design["capping_agent"])
print(json.dumps({"size": round(size, 2)}))
