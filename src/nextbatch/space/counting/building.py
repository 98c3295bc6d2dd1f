"""Builds designs one variable at a time, along the levels that can still be completed."""

import numpy as np

from nextbatch.jit import jit
from nextbatch.space.counting.completions import Tables

NO_NUMBERS = np.empty((0, 0))
NO_OPTIONS = np.empty((0, 0), dtype=bool)


@jit
def build(
    tables: Tables,
    pruned: bool,
    strict: bool,
    wishes: np.ndarray,
    draws: np.ndarray,
    levels: np.ndarray,
    options: np.ndarray,
) -> None:
    """Fill `levels` (designs, leading variables), and mark in `options` what the next variable may be.

    Each variable takes the possible level nearest to its wish, which is a level too, whole or not. A
    mixture's wishes are rescaled to what is left of it. With `draws` (uniform, 0 to 1) instead of wishes,
    a level is drawn in proportion to its completions. If `pruned`, the other rules are heeded until
    they lead into a dead end, where a `strict` mask is left empty. `draws` and `options` may have no rows.
    """
    sizes, values, log_weight, opens, is_part, classes, layout, follow, log_ways = tables[:9]
    rule_weights, rule_room = tables.rule_weights, tables.rule_room
    used, positions = np.zeros(len(rule_room)), np.zeros(tables.pruning.automata, np.int64)
    firsts, steps, packed = tables.pruning[:3]
    log_odds = np.empty(values.shape[1])
    filled = levels.shape[1]
    for row in range(len(levels)):
        used[:], positions[:] = 0, 0
        heeding, left, state, wished = pruned, 0, 0, 0.0
        for v in range(filled + (len(options) > 0)):
            size, masking = sizes[v], v == filled
            searching = not masking and len(draws) == 0
            if opens[v] >= 0:
                left, wished = opens[v], 0.0
                for part in range(v, filled if searching else v):
                    if part > v and opens[part] >= 0:
                        break
                    wished += wishes[row, part]
            wish = wishes[row, v] if searching else 0.0
            if searching and is_part[v] and filled == len(sizes):
                share = wish / wished if wish > 0 else 0.0
                wished, wish = wished - wish, min(share, 1.0) * left
            start = min(max(int(wish + 0.5), 0), size - 1)
            side = 1 if wish >= start else -1

            ways_at, states, follow_at = layout[v, 0], layout[v, 1], layout[v, 2] + state * layout[v, 3]
            chosen, top = -1, -np.inf
            while chosen < 0:
                for turn in range(2 * size if searching else size):
                    # Outwards from the wish: 0, +1, -1, +2, ...
                    level = start + side * ((turn + 1) // 2) * (1 if turn % 2 else -1) if searching else turn
                    if level < 0 or level >= size:
                        continue
                    rest = left - level * is_part[v]
                    following = follow[follow_at + classes[v, level]]
                    odds = -np.inf
                    if rest >= 0 and following >= 0:
                        odds = log_weight[v, level] + log_ways[ways_at + rest * states + following]
                        for k in range(len(used) * heeding):
                            if used[k] + rule_weights[k, v] * values[v, level] > rule_room[k, v, rest]:
                                odds = -np.inf
                        for k in range(firsts[v], firsts[v + heeding]):
                            if _after(steps, packed, positions, k, level) < 0:
                                odds = -np.inf
                    log_odds[level] = odds
                    if odds > top:
                        chosen, top = level, odds
                        if searching:
                            break
                if masking and strict:
                    break
                if chosen < 0 and not heeding:
                    levels[:] = -1  # Nothing can be built at all.
                    return
                if chosen < 0:
                    heeding = False

            if masking:
                for level in range(size):
                    options[row, level] = log_odds[level] > -np.inf
                break
            if not searching:
                total = 0.0
                for level in range(size):
                    if log_odds[level] > top - 40:
                        total += np.exp(log_odds[level] - top)
                    log_odds[level] = total
                chosen = 0
                while log_odds[chosen] <= draws[row, v] * total and log_odds[chosen] < total:
                    chosen += 1
            levels[row, v] = chosen
            left -= chosen * is_part[v]
            state = follow[follow_at + classes[v, chosen]]
            for k in range(len(used) * heeding):
                used[k] += rule_weights[k, v] * values[v, chosen]
            for k in range(firsts[v], firsts[v + heeding]):
                positions[steps[k, 0]] = _after(steps, packed, positions, k, chosen)


@jit
def _after(steps: np.ndarray, packed: np.ndarray, positions: np.ndarray, k: int, level: int) -> int:
    """The state of a pruning automaton after its step `k`."""
    return packed[steps[k, 2] + positions[steps[k, 0]] * steps[k, 3] + packed[steps[k, 1] + level]]
