"""Chooses which test to buy next, and on which recipe. Each test makes an offer, and a policy takes one."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from nextbatch.data.purchases import Purchases, fits
from nextbatch.fidelity.belief import JointModel, fit_joint_models, is_modelled, seen_through
from nextbatch.fidelity.prospects import expected_offers, standing
from nextbatch.fidelity.situation import AMPLE, Policy, Situation, may_buy_cheap
from nextbatch.search.tried import Tried, fingerprints
from nextbatch.space.grid import Pin, meet_pins
from nextbatch.space.objections import objections
from nextbatch.space.quantities import leave_out
from nextbatch.space.space import Space
from nextbatch.spec.efforts import Test, Tests
from nextbatch.strategies.base import Round, Strategy
from nextbatch.strategies.offers import Bidder, Offer
from nextbatch.strategies.pool import Pool

MOST_EQUAL = 8  # A cheap test that has given one result so many times, and no other, tells nothing.
LEAST_CORRELATION = 0.3  # Of a cheap test that fills what a batch has to spare.


class Buyer:
    """One ask. The models are fitted once, and each test that is bought then counts as pending."""

    def __init__(
        self, round: Round, tests: Tests, bought: Purchases, policy: Policy, pool: Pool | None
    ) -> None:
        self.round, self.tests, self.policy, self.pool = round, tests, policy, pool
        history, costly, names = round.history, tests.costly, list(tests.by_name)
        self.joint = fit_joint_models(round.surrogate, tests, round.memory)
        self.lead: JointModel | None = next(
            iter(self.joint.values()), None
        )  # The policy is told of one target.
        self.counts = Counter(dict(zip(names, (bought.had | bought.awaited).sum(axis=0), strict=True)))
        for test in tests.cheap:  # A table that the user brought counts as no more than an opening.
            brought = np.count_nonzero(bought.had[~history.proposed, names.index(test.name)])
            self.counts[test.name] -= max(int(brought) - max(MOST_EQUAL, int(costly.effort / test.effort)), 0)
        self.had, awaited, declined = (
            dict(zip(names, self._by_recipe(mask).T, strict=True)) for mask in bought
        )
        self._costly_values = history.values[self.had[costly.name] | awaited[costly.name]]
        self._offers: dict[str, Offer | None] = {}

        results = {
            name: history.measurements(list(round.space.spec.targets).index(name)).results for name in names
        }
        self.cheap = [
            test
            for test in (tests.cheap if self.lead else ())
            if is_modelled(results[test.name]) or len(results[test.name]) < MOST_EQUAL
        ]
        informed = any(is_modelled(results[test.name]) for test in (costly, *self.cheap))
        # An experiment awaits one test at a time: the result may change what is worth buying next.
        free = self._may_follow_up() & ~np.any([*awaited.values()], axis=0)
        self.open = {name: free & ~self.had[name] & ~declined[name] for name in names}
        self.complete = history.measured & np.all([self.had[test.name] for test in tests.needed], axis=0)
        baselines = self.complete, history.measured & self.had[costly.name], history.measured
        self.bidders: dict[str, Bidder] = {}
        for test in (costly, *self.cheap):
            view = (
                seen_through(round.surrogate, self.joint, None if test is costly else test.name)
                if informed
                else round.surrogate
            )
            baseline = next(filter(np.any, baselines if test is costly else ()), history.measured)
            open = self.open[test.name] & ~self.had[costly.name]
            pending = bought.awaited[:, names.index(test.name)]
            self.bidders[test.name] = Bidder.of(round, view, baseline, pending, open, informed)

    @property
    def correlations(self) -> dict[str, tuple[float, float]]:
        """Of each cheap test with the costly one: the mean and the standard deviation."""
        links = {name: each.link for name, each in self.lead.regressions.items()} if self.lead else {}
        return {name: (float(link.correlation), float(link.doubt)) for name, link in links.items()}

    def choose(self, kind: type[Strategy], left: float, room: float, fill: bool) -> tuple[Test, Offer] | None:
        """`left` is of the budget and `room` of the batch. With `fill`, any cheap test beats none."""
        tests, costly = self.tests, self._offer(self.tests.costly, kind)
        if completion := self._completion(costly, room):
            return completion
        can_be_costly, choices = costly is not None and fits(tests.costly.effort, room), []
        for test in self.cheap if costly else ():
            if fits(test.effort, room) and costly and (offer := self._offer(test, kind)):
                now = self.situation(test, offer, costly, left)
                advantage = self.policy(now).item()
                spare = not can_be_costly and (fill or abs(now.correlation) > LEAST_CORRELATION)
                if (advantage > 0 and may_buy_cheap(now)) or spare:
                    choices.append((advantage, test, offer))
        if choices:
            return max(choices, key=lambda choice: choice[0])[1:]
        return (tests.costly, costly) if costly and can_be_costly else None

    def buy(self, test: Test, offer: Offer) -> None:
        self.counts[test.name] += 1
        self.round.choose(offer.values)
        if test is self.tests.costly:
            self._costly_values = np.vstack([self._costly_values, offer.values])
        for name, bidder in self.bidders.items():
            if name == test.name or not bidder.informed:
                bidder.round.choose(offer.values)
                self._offers.pop(name, None)
        self._close(fingerprints(self.round.history.values) == fingerprints(offer.values[None]))
        for name, other in list(self._offers.items()):
            if other and np.array_equal(other.values, offer.values, equal_nan=True):
                del self._offers[name]

    def pin(self, pins: Mapping[str, Pin]) -> None:
        """From now on, only recipes with these values."""
        space = self.round.space
        self._close(~meet_pins(space.spec, self.round.history.values, pins))
        self._offers.clear()
        if self.pool:
            self.pool.pin(pins)
            return
        self.round.space = Space(space.spec, space.pins | dict(pins))
        for bidder in self.bidders.values():
            bidder.round.space = self.round.space

    def situation(self, test: Test, cheap: Offer, costly: Offer, left: float) -> Situation:
        assert self.lead
        link, unit = self.lead.regressions[test.name].link, self.tests.costly.effort
        counts = self.counts[self.tests.costly.name], self.counts[test.name]
        if self.bidders[test.name].informed:
            gains = np.array([costly.log_gain, cheap.log_gain]) - self._log_unit(link.spread)
            follow_up = costly.row is not None and self.had[test.name][costly.row]
            recipes = np.vstack([costly.values, cheap.values, self._costly_values])
            offers = *gains, *standing(self.lead, test.name, recipes, follow_up)
        else:
            offers = expected_offers(link, *counts)
        about = link.correlation, link.doubt, test.effort / unit, min(left / unit, AMPLE)
        return Situation(*np.array([*about, *counts, *offers])[:, None])

    def _offer(self, test: Test, kind: type[Strategy]) -> Offer | None:
        if test.name not in self._offers:
            self._offers[test.name] = self.bidders[test.name].offer(kind, self.pool)
        return self._offers[test.name]

    def _completion(self, costly: Offer | None, room: float) -> tuple[Test, Offer] | None:
        """Another needed test for a recipe that has had the costly one, if it gains more for its effort."""
        main = self.tests.costly
        for test in sorted(self.tests.needed, key=lambda test: test.effort):
            offer = self.bidders[main.name].follow_up(self.open[test.name] & self.had[main.name])
            if offer and fits(test.effort, room):
                first = not self.complete.any() and not len(self.round.chosen)
                worse = costly and offer.log_gain - np.log(test.effort / main.effort) < costly.log_gain
                if first or not worse:
                    return test, offer
        return None

    def _log_unit(self, spread: np.ndarray) -> float:
        """The log gain of one standard deviation in each goal."""
        acquisition = self.bidders[self.tests.costly.name].round.acquisition()
        return np.log(spread if acquisition.objective.is_latent else acquisition.baseline.spreads).sum()

    def _close(self, rows: np.ndarray) -> None:
        for open in (*self.open.values(), *(bidder.open for bidder in self.bidders.values())):
            open[rows] = False

    def _by_recipe(self, mask: np.ndarray) -> np.ndarray:
        """Spreads each mark to the other rows with that recipe, as when a sheet has a row for each test."""
        prints = fingerprints(self.round.history.values)
        return np.array([np.isin(prints, prints[column]) for column in mask.T]).T

    def _may_follow_up(self) -> np.ndarray:
        """Our measured rows whose recipe is whole, allowed, and among the candidates if there are any."""
        history, space = self.round.history, self.round.space
        values = history.values.copy()
        if self.pool:
            listed = fingerprints(self.pool.values[self.pool.open])
            allowed = np.isin(fingerprints(values), listed) | np.isin(fingerprints(history.planned), listed)
        else:
            whole = ~(np.isnan(values) & ~leave_out(space.spec, values)).any(axis=1)
            allowed = whole & ~np.any([*objections(space, values).values()], axis=0)
        return (
            allowed & history.ours & history.measured & Tried(history[history.failed]).lacks(history.values)
        )
