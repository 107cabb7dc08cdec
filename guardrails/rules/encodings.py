"""The encoding of a file that a person saved."""

import math
from collections.abc import Sequence

UTF_8 = ("ascii", "utf_8")
UTF_16_AND_32 = ("utf_16", "utf_32", "utf_16_le", "utf_16_be")


def encoding_of(
    data: bytes, *, code_pages: Sequence[str] = (), wide: Sequence[str] = UTF_16_AND_32
) -> str:
    """The codec that reads `data`. If none does it is UTF-8's, so that decoding fails as usual.

    Give `code_pages` only where a misspelt letter does no harm: they cannot be told apart.
    """
    from charset_normalizer import from_bytes  # late, as most processes read no such file

    # The library scores how much like prose a text is, and code and tables score badly. So no
    # score is too bad, valid UTF-8 always wins, and UTF-16 is offered only if there is a zero byte.
    offered = [*wide] if b"\0" in data else [*UTF_8, *code_pages]
    matches = from_bytes(data, cp_isolation=offered, threshold=math.inf, preemptive_behaviour=False)
    found = [match.encoding for match in matches]
    return "utf_8_sig" if not found or set(UTF_8) & set(found) else found[0]
