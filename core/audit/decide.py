"""Between the passes: which formats are worth proving, and what must give way to a budget."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..export.recipe import format_ladder, usual_format
from .case import Case
from .measure import load
from .settings import AuditSettings
from .sight import Loss, Version, loss_between
from .versions import Choice, full_version, shipped_version

SAMPLING_SLACK = 1.15  # a sample's mean may overstate the view's


def bytes_of(case: Case, choice: Choice) -> int:
    return case.recipe.advised(choice.format, case.size_at(choice.dropped)).nbytes


def present_choice(case: Case) -> Choice:
    """The texture at its present size, in the format that the preset gives its role."""
    assert case.recipe is not None
    return Choice(0, usual_format(case.recipe))


def _sampled_loss(case: Case, version: Version) -> Loss:
    assert case.evidence is not None and case.recipe is not None
    full = full_version(case.recipe, int(case.evidence.finest.min()))
    return Loss.joined(loss_between(s, case.recipe, s.colors(full), s.colors(version)) for s in case.evidence.sights)


def shortlist(case: Case, settings: AuditSettings) -> None:
    """Set the case's ladder, less the formats that already fail in its deciding view."""
    load(case)
    if case.fault or case.recipe is None:
        return
    if case.evidence is None or case.obstacles:
        case.ladder = [present_choice(case)]
        return
    case.ladder = [Choice(case.dropped, each) for each in format_ladder(case.recipe)]
    while len(case.ladder) > 1:
        if _sampled_loss(case, shipped_version(case.recipe, case.ladder[0], case.evidence.finest)).is_within(
            settings, SAMPLING_SLACK
        ):
            break
        del case.ladder[0]


class Offer(NamedTuple):
    choice: Choice
    bytes: int
    harm: float  # its error, summed over the deciding view


def offers(case: Case) -> list[Offer]:
    """The present choice, then every smaller one that the image's locks allow."""
    assert case.recipe is not None
    present, evidence = case.ladder[0], case.evidence
    if evidence is None or case.obstacles:
        return [Offer(present, bytes_of(case, present), 0.0)]
    found = []
    for format in format_ladder(case.recipe):
        version = shipped_version(case.recipe, Choice(present.dropped, format), evidence.finest)
        for dropped in range(present.dropped, case.droppable + 1):
            choice, loss = Choice(dropped, format), _sampled_loss(case, version.without(dropped - present.dropped))
            found.append(Offer(choice, bytes_of(case, choice), loss.mean * evidence.pixels))
    return sorted(found, key=lambda offer: offer.choice != present)


def fit_budget(menus: Sequence[Sequence[Offer]], budget: float) -> list[Offer]:
    """Give up the bytes that hurt least until the first offers fit; then spend what is left where it helps most."""
    taken = [menu[0] for menu in menus]

    def best_move(moves: Iterable[tuple[float, int, Offer]]) -> bool:
        if move := min(moves, key=lambda each: each[:2], default=None):
            taken[move[1]] = move[2]
        return move is not None

    def all_moves() -> list[tuple[float, int, int, Offer]]:
        pairs = ((index, offer) for index, menu in enumerate(menus) for offer in menu if offer.bytes <= menu[0].bytes)
        return [
            (offer.harm - taken[index].harm, offer.bytes - taken[index].bytes, index, offer) for index, offer in pairs
        ]

    while (over := sum(offer.bytes for offer in taken) - budget) > 0:
        if not best_move(
            (harm / min(-extra, over), index, offer) for harm, extra, index, offer in all_moves() if extra < 0
        ):
            return taken
    while True:
        left = budget - sum(offer.bytes for offer in taken)
        if not best_move(
            (harm / max(extra, 1), index, offer)
            for harm, extra, index, offer in all_moves()
            if harm < 0 and extra <= left
        ):
            return taken
