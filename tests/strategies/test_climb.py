"""That a climb which skips needless penalties ends where one that works all of them out does."""

import numpy as np
from specs import box, spec_of

from nextbatch.search.climb import Climbers, Penalised
from nextbatch.space.space import space_of


def test_only_moves_that_may_win_are_penalised():
    space, charged = space_of(spec_of(settings=box(4))), []
    starts = space.sample(6, np.random.default_rng(0))

    def promise(levels):
        return np.sin(levels @ [0.3, 0.2, 0.5, 0.1]) - ((levels - 9) ** 2).sum(axis=1) / 100

    def penalty(levels):
        charged.append(len(levels))
        return -abs(np.cos(levels @ [0.1, 0.7, 0.2, 0.4]))

    def climbed(score):
        charged.clear()
        climbers = Climbers(space, score, starts)
        climbers.sweep(starts, np.random.default_rng(1), 20)
        return climbers.designs.tolist(), sum(charged)

    ends, count = climbed(lazy := Penalised(promise, penalty))
    expected, whole_count = climbed(Penalised(lazy, lambda levels: np.zeros(len(levels))))
    assert ends == expected != starts.tolist()
    assert count < 0.75 * whole_count
