"""Applies the user's waivers and `--block-on` to the items of a qualification."""

from mountproof.qualify.model import Decisions, Item, Qualification, Waiver
from mountproof.scenario.rules import harm_rank


def decided(item: Item, decisions: Decisions) -> Item:
    """A failure that cut its case short may hide any harm, so only a waiver excuses it."""
    if not item.blocks:
        return item
    if waivers := _waivers_for(item, decisions):
        return item.model_copy(update={"waived_by": waivers})
    is_mild = bool(item.harm and decisions.block_on) and harm_rank(item.harm) > harm_rank(decisions.block_on)
    return item.model_copy(update={"is_tolerated": is_mild and not item.cut_short})


def _waivers_for(item: Item, decisions: Decisions) -> tuple[str, ...]:
    """Waivers for the bugs that some findings resemble count only if those bugs account for every broken rule."""
    accepted = {each.id for each in decisions.waivers}
    if item.name in accepted:
        return (item.name,)
    alike = [each for each in item.resembles if each.id in accepted]
    is_explained = set(item.rules) <= {rule for each in alike for rule in each.rules}
    return tuple(each.id for each in alike) if is_explained else ()


def is_used(waiver: Waiver, qualification: Qualification) -> bool:
    return any(waiver.id in item.waived_by for item in qualification.items)


def unused(qualification: Qualification) -> list[Waiver]:
    return [each for each in qualification.question.decisions.waivers if not is_used(each, qualification)]
