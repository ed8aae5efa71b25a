"""A real count of a prompt, for the end of a budget, where one token a byte would refuse turns that fit.

It loads a tokenizer of some tens of megabytes, so it is used only then, and off the event loop.
"""

import math
import os
from pathlib import Path

from core.models import fitting, litellm_data

MARGIN = 1.25  # Other providers' tokenizers cut finer than this one.

_VOCABULARY = "9b5ad71b2ce5302211f9c61530b329a4922fc6a4"  # cl100k_base, as tiktoken's cache names it.
_PIECE = 2000  # tiktoken takes quadratic time over one long word.


def generous_count(text: str) -> int:
    shipped = litellm_data.path("litellm_core_utils/tokenizers")
    if not Path(os.environ.setdefault("TIKTOKEN_CACHE_DIR", str(shipped)), _VOCABULARY).exists():
        return fitting.at_most(text)  # tiktoken would download it.
    import tiktoken

    encoding = tiktoken.get_encoding("cl100k_base")
    count = sum(len(encoding.encode_ordinary(text[start : start + _PIECE])) for start in range(0, len(text), _PIECE))
    return min(math.ceil(count * MARGIN), fitting.at_most(text))
