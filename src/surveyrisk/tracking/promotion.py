"""The rules that decide whether a new version becomes the champion."""

from typing import NamedTuple

from surveyrisk.tracking.catalog import Version
from surveyrisk.tracking.records import Parent, VersionRecord

MANUAL_PROMOTION_TAG = "promoted_manually"
"""Marks a version that a person made champion, which no training run replaces."""


class StageDecision(NamedTuple):
    stage: str
    reason: str
    is_left_to_user: bool = False


def decide_stage(record: VersionRecord, champion: Version | None, parent: Parent | None) -> StageDecision:
    if not record.beats_prevalence:
        return StageDecision("Staging", "it does not clearly beat the bare prevalence", True)
    if parent:
        return _compare_with_parent(record, champion, parent)
    if champion is None:
        return StageDecision("Production", "there was no champion")
    rival = f"the champion (version {champion.number})"
    if champion.tags.get("data") != record.data:
        return StageDecision(
            "Staging", f"{rival} comes from other data, so their scores are not compared", True
        )
    if champion.tags.get("folds") != record.folds:
        return StageDecision(
            "Staging", f"{rival} was scored on other folds, so their scores are not compared", True
        )
    if record.splits_clusters:
        reason = f"folds that split clusters overestimate performance, so it does not replace {rival}"
        return StageDecision("Staging", reason, True)
    loss, rival_loss = record.log_loss, float(champion.tags["log_loss"])
    if loss >= rival_loss - 1e-9:
        return StageDecision("Staging", f"log loss {loss:.4f} does not beat {rival_loss:.4f} of {rival}")
    reason = f"log loss {loss:.4f} beats {rival_loss:.4f} of {rival}"
    if champion.tags.get(MANUAL_PROMOTION_TAG) == "true":
        return StageDecision("Staging", f"{reason}, but a person promoted that, so it stays", True)
    return StageDecision("Production", f"{reason}, now archived")


def _compare_with_parent(record: VersionRecord, champion: Version | None, parent: Parent) -> StageDecision:
    rival = f"its parent ({f'version {parent.version}' if parent.name else 'not registered'})"
    verb = "beats" if parent.is_beaten else "does not clearly beat"
    reason = f"on the new data, log loss {record.log_loss:.4f} {verb} {parent.log_loss:.4f} of {rival}"
    if not parent.is_beaten:
        return StageDecision("Staging", reason, True)
    if not parent.has_same_population:
        return StageDecision("Staging", f"{reason}, but the parent is for another population", True)
    if champion is None:
        return StageDecision("Production", reason)
    if champion.number != parent.version:
        return StageDecision("Staging", f"{reason}, but the champion is version {champion.number}", True)
    return StageDecision("Production", f"{reason}, now archived")
