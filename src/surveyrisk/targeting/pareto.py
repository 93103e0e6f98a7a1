"""Pareto dominance between areas. A profile is an area's risk of missing each vaccine."""

import numpy as np
import pandas as pd

EPSILON = 1e-9
"""Absorbs floating-point error, so that 92% against 90% is within a tolerance of 0.02."""


def count_wins_and_losses(profiles: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Return how many areas each area (row) dominates, and how many dominate it.

    An area dominates another when its risk is higher by more than `tolerance` for some vaccine, and lower by more
    for none. A vaccine that is missing for either area is excluded from their comparison.
    """
    worse = np.zeros((len(profiles), len(profiles)), bool)
    for risk in profiles.T:
        worse |= risk[:, None] > risk + (tolerance + EPSILON)
    dominates = worse & ~worse.T
    return dominates.sum(axis=1), dominates.sum(axis=0)


def compute_standing(profiles: np.ndarray, tolerance: float) -> np.ndarray:
    """Return wins minus losses, scaled from 0 (dominated by every other area) to 1 (dominates them all)."""
    wins, losses = count_wins_and_losses(profiles, tolerance)
    return 0.5 + (wins - losses) / (2 * max(len(profiles) - 1, 1))


def assign_tiers(signal: np.ndarray, margin: float) -> np.ndarray:
    """Return 'high', 'medium' or 'low' for each standing or priority in `signal`.

    The tier is medium when wins minus losses, as a proportion of the other areas, is within `margin` of 0.
    """
    net_wins = 2 * signal - 1
    return np.select([net_wins > margin + EPSILON, net_wins < -margin - EPSILON], ["high", "low"], "medium")


def tabulate_pareto_ranks(profiles: pd.DataFrame, tolerance: float, margin: float) -> pd.DataFrame:
    """Return each area's `wins, losses, tier`, then its tier for each vaccine alone as `VACCINE_tier`."""
    wins, losses = count_wins_and_losses(profiles.to_numpy(), tolerance)
    overall = assign_tiers(compute_standing(profiles.to_numpy(), tolerance), margin)
    table = pd.DataFrame({"wins": wins, "losses": losses, "tier": overall}, profiles.index)
    for vaccine, risk in profiles.items():
        known = risk.dropna()
        table[f"{vaccine}_tier"] = pd.Series(
            assign_tiers(compute_standing(known.to_numpy()[:, None], tolerance), margin), known.index
        )
    return table


def list_lagging_vaccines(profiles: pd.DataFrame, table: pd.DataFrame) -> pd.Series:
    """Return each area's vaccines whose tier in `table` is high, sorted by their excess over the median area."""
    high = table[[f"{vaccine}_tier" for vaccine in profiles]].eq("high").to_numpy()
    gaps = (profiles - profiles.median()).where(high)
    names = [
        "; ".join(gap.dropna().sort_values(ascending=False, kind="stable").index)
        for _, gap in gaps.iterrows()
    ]
    return pd.Series(names, profiles.index)
