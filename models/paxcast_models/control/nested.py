"""The `auto` method: tomorrow's nested limits from the dynamic program's bid prices."""

from dataclasses import dataclass, replace

import numpy as np

from paxcast_models.control.dynamic import Network
from paxcast_models.control.problem import BLOCKS, Prices, Problem, Solution, split

STAGES, PERIODS = 10, 6  # the time left is cut into stages of equal demand, and each into periods
ROUNDS = 3
INDEPENDENCE = 0.5  # a train's legs share passengers and busy days, so they tend to fill together
FIRST_SALE = 0.4  # a closed fare cannot reopen until night, so even the first sale is priced this far through the day
AMPLE = 4  # seats beyond this many deviations above demand are worth nothing


@dataclass(frozen=True)
class Program:
    """The dynamic program's prices for some departures."""

    table: np.ndarray  # (stages + 1, departures, legs, BLOCKS)
    block: np.ndarray  # (departures, legs)
    tomorrow: np.ndarray  # (departures,): how many stages it lasts

    def at(self, seats_left: np.ndarray, time_of_day: np.ndarray) -> np.ndarray:
        """Tomorrow's price of the last of `seats_left` (departures, legs, n). `time_of_day` runs from 0 to 1."""
        stage, late = split(time_of_day * self.tomorrow[:, None, None], STAGES + 1)
        point, high = split((seats_left - 0.5) / self.block[:, :, None] - 0.5, BLOCKS)
        cell = (stage * self.block.size + np.arange(self.block.size).reshape(*self.block.shape, 1)) * BLOCKS + point
        before, after = (
            (1 - high) * self.table.take(cell + step) + high * self.table.take(cell + step + 1)
            for step in (0, self.block.size * BLOCKS)
        )
        return np.asarray(before + late * (after - before)).round(2)


def solve(problem: Problem) -> Solution:
    left, (demand, variance) = problem.seats_left, problem.leg_demand
    ample = demand + AMPLE * np.sqrt(variance) + 1
    prices = Prices(np.zeros((*left.shape, BLOCKS)), np.ones(left.shape))
    available = np.where(problem.values < 0, 0, problem.fewest_left)
    gain = -(problem.values.clip(max=0) * problem.demand).sum(axis=1)  # with ample seats: from closing a ladder's foot
    if (scarce := (left < ample).any(axis=1)).any():
        program, gain[scarce] = _optimise(contested := problem.where(scarce), np.minimum(left, ample)[scarce])
        middles = (np.arange(BLOCKS) + 0.5) * program.block[:, :, None] + 0.5
        prices.points[scarce], prices.block[scarce] = program.at(middles, np.array(FIRST_SALE)), program.block
        available[scarce] = _available(contested, program)
    bid_price = (prices.at(left[:, :, None])[:, :, 0] @ problem.uses).round(2)
    return Solution(prices, bid_price, np.where(problem.values < bid_price, 0, available), gain)


def _optimise(problem: Problem, seats: np.ndarray) -> tuple[Program, np.ndarray]:
    """Price that many `seats` (departures, legs). Also gives the expected gain (departures,)."""
    clock = np.pad((problem.by_day.sum(axis=1) + 1e-9).cumsum(axis=1), [(0, 0), (1, 0)])
    clock *= STAGES / clock[:, -1:]  # the stage that each day begins in
    passed = ((np.arange(STAGES + 1)[:, None, None] - clock[:, :-1]) / np.diff(clock).clip(1e-12)).clip(0, 1)
    requests = np.diff(passed, axis=0).swapaxes(0, 1) @ problem.by_day.swapaxes(1, 2) / PERIODS

    # Sales in blocks of k seats, with a chance p each period, have k(1 - p) times their mean as variance. So blocks
    # give the program a fixed size, and also the variance that demand really has.
    demand, variance = problem.leg_demand
    sold = np.minimum(demand, seats)
    dispersion = 1 + (variance - demand).clip(0) * sold / (demand + 1e-9) ** 2
    blocks = np.ceil(seats / (dispersion + sold / (STAGES * PERIODS))).clip(max=BLOCKS)
    block = np.where(blocks > 0, seats / blocks.clip(1), 1)

    network = Network(blocks.astype(int), problem.uses, problem.values, requests.swapaxes(0, 1), block, BLOCKS, PERIODS)
    prices = replace(network, independence=INDEPENDENCE).solve(ROUNDS)
    gain = network.sell(prices)[0] - network.sell(np.zeros_like(prices))[0]
    return Program(np.minimum.accumulate(prices[..., 1:], axis=3), block, clock[:, 1]), gain.clip(0)


def _available(problem: Problem, program: Program) -> np.ndarray:
    """By bisection, how many seats a product's legs can sell before their prices add up to more than its value.

    Its busiest leg reaches that count first, while the others fill in proportion to tomorrow's demand. A larger count
    is reached later in the day, when less demand is still to come.
    """
    uses, left = problem.uses, problem.seats_left[:, :, None]
    pace = (problem.by_day[:, :, 0] @ uses.T + 1e-9)[:, :, None] * uses
    busiest = pace.max(axis=1, keepdims=True)
    low, high = np.zeros(problem.values.shape), problem.fewest_left
    middle = high  # which settles those that are not limited at all
    while (low < high).any():
        sold = (middle[:, None] - 1).clip(0)
        time_of_day = FIRST_SALE + (1 - FIRST_SALE) * sold / np.hypot(sold, busiest)
        pays = problem.values >= (program.at(left - sold * pace / busiest, time_of_day) * uses).sum(axis=1)
        low, high = np.where(pays, middle, low), np.where(pays, high, np.maximum(middle - 1, low))
        middle = np.ceil((low + high) / 2)
    return low
