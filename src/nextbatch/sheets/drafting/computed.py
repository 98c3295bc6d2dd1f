"""Finds the columns that follow from the ones that were set."""

from collections.abc import Sequence

from nextbatch.sheets.drafting.profile import Profile
from nextbatch.sheets.drafting.relations import Relation, product_of, share_of, sum_of

_MOST_TRIED, _MOST_PAIRED = 60, 20


def find_computed(profiles: Sequence[Profile]) -> dict[Profile, Relation]:
    """Gives the role `computed`. Of tied columns, the one written to the most digits was not chosen."""
    numeric = [each for each in profiles if each.numbers is not None and each.distinct > 1]
    set_ones = [each for each in numeric if each.role in ("setting", "part", "context")]
    results = {each for each in numeric if each.role == "result" and not each.replicate_of}
    doubtful = [each for each in numeric if each.may_follow]
    doubtful.sort(
        key=lambda each: (
            not each.said,
            -each.known.std() * 10 ** each.decimals[~each.blank].mean(),
            -each.column.index,
        )
    )
    computed: dict[Profile, Relation] = {}

    def depends(column: Profile, on: Profile) -> bool:
        inputs = computed[column].inputs if column in computed else ()
        return column is on or any(depends(each, on) for each in inputs)

    for find in (sum_of, product_of, share_of)[: 3 if len(set_ones) <= _MOST_PAIRED else 2]:
        for column in doubtful[:_MOST_TRIED]:
            # A sum adds nothing to other sums, but a ratio may well be over one.
            usable = [each for each in set_ones if find is product_of or each not in computed]
            others = [each for each in usable if not depends(each, column)]
            if column in computed or not (relation := find(column, others)):
                continue
            # A result that happens to be exact, as a simulation's is, stays a result.
            if column not in results or (relation.plain and len(results - computed.keys()) > 1):
                relation.subject.judge("computed", f"it is {relation.expression}")
                computed[relation.subject] = relation
    return computed
