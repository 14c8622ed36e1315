"""The second step: a size and a format for every texture, chosen together.

It is a market. Each choice has a cost in bytes and a penalty, a high power of all the strains that it touches, so that
the worst of them counts most. Every texture starts at its most faithful choice. The price of a penalty then falls step
by step, and at each price every texture takes its best bargain among the choices that keep the limits. So the bytes
whose loss shows least go first. Last, each large texture tries its neighboring choices while the others settle anew.
"""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from itertools import product
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..scene.texture import Texture
from .forecast import FLIP_NOISE, POWER, Forecast

SHARPNESS = 6  # the power of the strains
PRICES = np.append(np.geomspace(1e3, 1e-13, 54), 0)  # of a penalty of 1, in the most faithful plan's bytes
SWAPPED_TEXTURES, SWAP_STEPS = 12, (1, 2, -1, -2)  # the largest textures, and places along their menus
# Bytes mostly go as FLIP to this negative power: halving every texture makes it 1.5 to 2 times as large.
USUAL_PRICE = 2.5
LEEWAY = 1.2  # times a guard, up to which an offer is still made
Picks = dict[Texture, int]  # each texture's place in its menu


class _Market:
    def __init__(self, forecast: Forecast, floors: Mapping[Texture, int]) -> None:
        """A texture's floor is the cheapest choice that it may take."""
        self.forecast, self.floors = forecast, floors
        self.picks: Picks = {}
        self.powers = forecast.offsets.copy()
        for texture, item in forecast.items.items():
            floor = floors.get(texture, 0)
            errors = item.powers.sum(axis=1) / min(forecast.look_limit, 1) ** POWER + item.own_strains**POWER
            self.picks[texture] = pick = floor + int(errors[floor:].argmin())
            self.powers[item.samples] += item.powers[pick]
        self.flips = self.powers ** (1 / POWER) @ forecast.weights  # of each view
        self.cost = self.first_cost = sum(int(forecast.items[each].costs[pick]) for each, pick in self.picks.items())
        self.faithful = dict(self.picks)
        self.order = sorted(self.picks, key=lambda each: -forecast.items[each].costs[-1])

    def copy(self) -> "_Market":
        other = copy(self)
        other.picks, other.powers, other.flips = dict(self.picks), self.powers.copy(), self.flips.copy()
        return other

    def effects(self, texture: Texture) -> tuple[Array, Array]:
        """For each of the texture's choices, the powers of its samples and the FLIP of its views."""
        item, pick = self.forecast.items[texture], self.picks[texture]
        powers = np.maximum(self.powers[item.samples] - item.powers[pick], 0) + item.powers
        errors = powers ** (1 / POWER)
        return powers, self.flips[item.views] + (errors - errors[pick]) @ item.weights

    def strains(self, texture: Texture) -> Array:
        """Return (choices, limits that the texture touches)."""
        item, (powers, flips) = self.forecast.items[texture], self.effects(texture)
        guarded = powers ** (1 / POWER) * self.forecast.guards[item.samples]
        return np.column_stack([flips / self.forecast.look_limit, guarded, item.own_strains])

    def take(self, texture: Texture, pick: int) -> None:
        item, (powers, flips) = self.forecast.items[texture], self.effects(texture)
        self.powers[item.samples], self.flips[item.views] = powers[pick], flips[pick]
        self.cost += int(item.costs[pick] - item.costs[self.picks[texture]])
        self.picks[texture] = pick

    def trade(self, price: float, may_take: "Rule", textures: list[Texture]) -> Iterator[None]:
        """Let each texture take its best bargain. Yields after every change."""
        for texture in textures:
            strains, costs, floor = (
                self.strains(texture),
                self.forecast.items[texture].costs,
                self.floors.get(texture, 0),
            )
            totals = costs + (price * self.first_cost + 1e-9) * (strains**SHARPNESS).sum(axis=1)
            is_open = may_take(self, texture, strains)
            is_open[self.picks[texture]] = True
            pick = floor + int(np.where(is_open, totals, np.inf)[floor:].argmin())
            if pick != self.picks[texture]:
                self.take(texture, pick)
                yield

    def settle(self, prices: Array, may_take: "Rule", textures: list[Texture]) -> None:
        for price in prices:
            for _ in self.trade(price, may_take, textures):
                pass

    def can_save(self, may_take: "Rule", texture: Texture) -> bool:
        is_open = may_take(self, texture, self.strains(texture))
        return bool(is_open[self.floors.get(texture, 0) : self.picks[texture]].any())


def _market_at(forecast: Forecast, picks: Picks) -> _Market:
    market = _Market(forecast, {})
    for texture, pick in picks.items():
        market.take(texture, pick)
    return market


Rule = Callable[[_Market, Texture, Array], Array]  # which choices a texture may take, given their strains


def _any_choice(market: _Market, texture: Texture, strains: Array) -> Array:
    return np.ones(len(strains), bool)


def _within(target: float) -> Rule:
    """What is past the target already may stay there, but get no worse."""

    def may_take(market: _Market, texture: Texture, strains: Array) -> Array:
        return np.asarray((strains <= np.maximum(strains[market.picks[texture]] + 1e-4, target)).all(axis=1))

    return may_take


def _descend(market: _Market, rule: Rule, prices: Array, textures: list[Texture]) -> None:
    for price in prices:
        market.settle(np.array([price]), rule, textures)
        textures = [texture for texture in textures if market.can_save(rule, texture)]


def _swapped(market: _Market, rule: Rule, texture: Texture, pick: int, others: list[Texture]) -> _Market:
    """The market after one texture has taken another choice, if the others can make room for that."""
    trial = market.copy()
    if pick < market.picks[texture]:
        for other in others:
            trial.take(other, market.faithful[other])
    if not rule(trial, texture, trial.strains(texture))[pick]:
        return market
    trial.take(texture, pick)
    _descend(trial, rule, PRICES[::-3][::-1], [other for other in others if trial.can_save(rule, other)])
    return trial


def plan_within_limits(forecast: Forecast, floors: Mapping[Texture, int], target: float) -> Picks:
    """A cheap plan whose strains stay within `target`, apart from those that no choice brings within it."""
    market, rule = _Market(forecast, floors), _within(target)
    _descend(market, rule, PRICES, market.order)
    largest = sorted(market.order, key=lambda each: -forecast.items[each].costs[market.picks[each]])[:SWAPPED_TEXTURES]
    for texture, step in product(largest, SWAP_STEPS):
        pick = market.picks[texture] + step
        if floors.get(texture, 0) <= pick < len(forecast.items[texture].costs):
            trial = _swapped(market, rule, texture, pick, [other for other in largest if other != texture])
            market = min(market, trial, key=lambda each: each.cost)
    return market.picks


class Offer(NamedTuple):
    """Another choice for one texture."""

    value: float  # above 1 if it saves more bytes than the loss in mean FLIP is worth, or the other way around
    texture: Texture
    pick: int
    is_safe: bool  # otherwise it is foretold to break a guard, but narrowly, and such a forecast is rough


def offers(forecast: Forecast, picks: Picks, target: float, most_bytes: float) -> list[Offer]:
    """The best first."""
    market, found = _market_at(forecast, picks), []
    for texture, pick in picks.items():
        item, flips, strains = forecast.items[texture], market.effects(texture)[1], market.strains(texture)
        costs = market.cost + item.costs - item.costs[pick] + 1
        means = (market.flips.sum() + (flips - flips[pick]).sum(axis=1)) / len(market.flips) + FLIP_NOISE
        values = (means[pick] / means) ** USUAL_PRICE * costs[pick] / costs
        allowed = np.maximum(strains[pick] + 1e-4, target)
        is_safe = (strains <= allowed).all(axis=1)
        allowed[len(item.views) :] *= LEEWAY
        is_open = (strains <= allowed).all(axis=1) & (costs <= np.maximum(most_bytes, costs[pick]))
        found += [Offer(values[each], texture, each, is_safe[each]) for each in np.flatnonzero(is_open).tolist()]
    return sorted(found, key=lambda offer: -offer.value)


def _cheapening(market: _Market) -> Iterator[int]:
    """Give up bytes with no regard to the limits. Yields the place in PRICES after every change."""
    yield 0
    for place, price in enumerate(PRICES):
        for _ in market.trade(price, _any_choice, [each for each in market.order if market.picks[each]]):
            yield place


def plan_within_budget(forecast: Forecast, budget: float) -> Picks:
    """The best look that fits; the cheapest plan if none does."""
    market = _Market(forecast, {})
    market.settle(PRICES[:1], _any_choice, market.order)  # no bytes for what nobody could see

    def fits(market: _Market, texture: Texture, strains: Array) -> Array:
        costs = forecast.items[texture].costs
        return np.asarray(market.cost + costs - costs[market.picks[texture]] <= budget)

    for place in _cheapening(market):
        if market.cost <= budget:
            market.settle(PRICES[place::-1], fits, market.order)  # spend what is left where it helps most
            break
    return market.picks


def foretold_flips(forecast: Forecast, picks: Picks) -> dict[int, float]:
    """By view."""
    return dict(zip(forecast.view_numbers, _market_at(forecast, picks).flips.tolist(), strict=True))


def look_against_bytes(forecast: Forecast) -> list[tuple[int, float]]:
    """The worst view's FLIP for ever fewer bytes."""
    market = _Market(forecast, {})
    return [(market.cost, float(market.flips.max(initial=0))) for _ in _cheapening(market)]
