"""Compares the names of files, symbols and packages as different tools spell them."""

import re

from whyred.blame.common_words import COMMON_STEMS, COMMON_WORDS

IDENTIFIER = re.compile(r"(?<!\w)[A-Za-z_]\w{2,80}")
WORD = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:[-_][A-Za-z][A-Za-z0-9]*)*")
_CODE_SHAPED = re.compile(r"[A-Za-z0-9]_[A-Za-z0-9]|[a-z][A-Z]")


def stem_of(path: str) -> str:
    """`src/Ledger.test.ts` is `Ledger.test`. A folder's entry file takes the folder's name."""
    *folders, name = path.split("/")
    stem = name.rpartition(".")[0] or name
    return folders[-1] if folders and stem in ("__init__", "index", "mod") else stem


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


def has_common_name(path: str) -> bool:
    """Whether many folders hold a file of this name, so that the name alone identifies none."""
    return stem_of(file_name(path)).lower() in COMMON_STEMS


def folded(name: str) -> str:
    """`RateLimiter`, `rate_limiter` and `rate-limiter` are one name."""
    return name.lower().replace("_", "").replace("-", "")


def words_of(name: str) -> list[str]:
    """`parseDate` and `parse_date` both have the words `parse` and `date`."""
    return re.findall(r"[a-z0-9]+", re.sub(r"(?=[A-Z][a-z])", "_", name).lower())


def is_distinctive(word: str) -> bool:
    """Whether an error and a diff are unlikely to share this word by chance."""
    return len(word) > 2 and word.lower() not in COMMON_WORDS


def is_code_shaped(name: str) -> bool:
    """`pack_frame` and `parseDate` are, but `offset` could be a word of a sentence."""
    return bool(_CODE_SHAPED.search(name))


def path_match(printed: str, path: str) -> float:
    """Return how sure it is, from 0 to 1, that a path in a log is this path of the repository.

    Tools print paths from their own working directory, and imports leave out the extension.
    """
    if file_name(printed) not in path:  # most pairs end here
        return 0
    is_common = has_common_name(path)
    if printed == path or ("/" in printed and f"/{path}".endswith(f"/{printed}")):
        return 1
    if printed.endswith(f"/{path}"):
        return 1 if "/" in path else 0 if is_common else 0.5
    if file_name(printed) == file_name(path):
        if is_common:
            return 0
        # Headers are installed, and sources copied, into other folders than their own.
        return 0.9 if "/" not in printed or file_name(folder_of(printed)) in path.split("/") else 0.7
    module = re.sub(r"(?:/(?:__init__|index|mod))?\.\w+$", "", path)
    if module != path and f"/{module}".endswith(f"/{printed}") and not is_common and "." not in printed:
        return 0.9 if "/" in printed else 0.7
    return 0
