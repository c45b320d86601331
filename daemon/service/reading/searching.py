"""search: exact words, wherever they stand."""

from ....protocol import limits, replies
from ....protocol.errors import BadInput
from ...index import gaps, search
from ..base.access import Records
from ..base.operation import operation
from ..base.request import Limit
from ..base.views import brief


@operation("search")
def find(records: Records, text: str, limit: Limit = 20) -> replies.Found:
    limits.require_at_most(len(text), limits.TITLE_CHARACTERS, "characters to search for", "give a few words")
    if not any(map(str.isalnum, text)):
        raise BadInput("give at least one word to search for: punctuation is not searched")
    matches, total = search.find(records.index, text, limit)
    items: list[replies.Match] = [
        {**brief(records, match.item), "source": gaps.source_of(records.index, match.item), "excerpt": match.excerpt}
        for match in matches
    ]
    return {"items": items, "total": total, "is_counted": total < search.MOST_COUNTED or not limit}
