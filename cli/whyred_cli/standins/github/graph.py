"""Commits and their parents. Walks go by generation, so they stop as soon as the answer is known."""

import heapq
from collections.abc import Iterator

FROM_HEAD, FROM_BASE, FROM_BOTH = 1, 2, 3


class Graph:
    def __init__(self, parents: dict[str, list[str]]) -> None:
        self.parents = parents
        self._generations: dict[str, int] = {}

    def ancestry(self, sha: str) -> Iterator[str]:
        """Yield the commit and its ancestors, children before parents."""
        queue, seen = [(0, sha)], {sha}
        while queue:
            _, sha = heapq.heappop(queue)
            yield sha
            for parent in self.parents.get(sha, ()):
                if parent not in seen:
                    seen.add(parent)
                    heapq.heappush(queue, (-self._generation(parent), parent))

    def difference(self, base: str, head: str) -> tuple[list[str], int, str | None]:
        """Return the commits only `head` has, oldest first; how many only `base` has; and the merge base."""
        reached = {base: FROM_BASE, head: FROM_BOTH if head == base else FROM_HEAD}
        queue = sorted((-self._generation(sha), sha) for sha in reached)
        ahead, behind, merge_base = [], 0, None
        while queue and (merge_base is None or any(reached[sha] != FROM_BOTH for _, sha in queue)):
            _, sha = heapq.heappop(queue)
            if reached[sha] == FROM_HEAD:
                ahead.append(sha)
            elif reached[sha] == FROM_BASE:
                behind += 1
            else:
                merge_base = merge_base or sha
            for parent in self.parents.get(sha, ()):
                if parent not in reached:
                    heapq.heappush(queue, (-self._generation(parent), parent))
                reached[parent] = reached.get(parent, 0) | reached[sha]
        return ahead[::-1], behind, merge_base

    def is_ancestor(self, older: str, newer: str) -> bool:
        return (
            self._generation(older) <= self._generation(newer) and self.difference(older, newer)[2] == older
        )

    def _generation(self, sha: str) -> int:
        known, pending, entered = self._generations, [sha], set()
        while pending:
            top = pending[-1]
            parents = self.parents.get(top, ())
            if top in known:
                pending.pop()
            elif top in entered:
                known[top] = 1 + max((known.get(parent, 0) for parent in parents), default=0)
            else:
                entered.add(top)
                pending += [parent for parent in parents if parent not in entered]
        return known[sha]
