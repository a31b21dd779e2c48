"""Links families whose results belong together: a job and its new name, or the shards of one job.

Each job's results stay under its own key. One family, the owner, reads them all, and the others point to it.
"""

from collections.abc import Iterable, Sequence

from whyred.config.schema import RepositorySettings
from whyred.incidents.families import Shard, family_key, family_name
from whyred.incidents.job_changes import JobRenamed
from whyred.incidents.shards import ShardRules, may_have_other_shards, shards_among
from whyred.model.family import Family
from whyred.store.partitions import Store


class FamilyDirectory:
    """A branch's families, each read once. Changes are kept here until `save`."""

    def __init__(self, branch: str, store: Store, settings: RepositorySettings) -> None:
        self.rules = ShardRules(settings.shards, settings.not_shards)
        self._stored = store.families(branch)
        self._known: dict[str, Family | None] = {}
        self._changed: dict[str, Family] = {}
        self._shards: dict[int, dict[str, Shard]] = {}  # by workflow id and family key

    def load(self, keys: Iterable[str]) -> None:
        """Read families and their successors in few calls, ahead of the questions about each."""
        while unread := [key for key in keys if key not in self._known]:
            found = self._stored.get_many(unread)
            self._known |= dict.fromkeys(unread) | found
            keys = [family.renamed_to for family in found.values() if family.renamed_to]

    def owner(self, key: str) -> Family | None:
        """Return the family whose state holds this one's results."""
        self.load([key])
        family = self._known[key]
        while family and family.renamed_to and (successor := self._known.get(family.renamed_to)):
            family = successor
        return family

    def owners(self, keys: Sequence[str]) -> list[Family]:
        self.load(keys)
        return list({owner.key: owner for key in keys if (owner := self.owner(key))}.values())

    def put(self, family: Family) -> None:
        if family != self._known.get(family.key):
            self._known[family.key] = self._changed[family.key] = family

    def save(self) -> None:
        # Successors first: a pointer to a family that lacks its results would lose them.
        self._stored.write_many({key: each for key, each in self._changed.items() if not each.renamed_to})
        self._stored.write_many({key: each for key, each in self._changed.items() if each.renamed_to})
        self._changed = {}

    def join_shards(self, key: str) -> None:
        """Make one family of this one and the other shards of its job, if their names show any."""
        if (family := self._known.get(key)) is None:
            return
        workflow = family.name.partition(" / ")[0]
        if not may_have_other_shards(family.job_name, self.rules, workflow):
            return
        shards = self._shards_of_workflow(family.workflow_id, workflow)
        if (own := shards.get(key)) is None:
            return
        # In order of their numbers, so that the same one is the owner whichever failed first.
        members = sorted(
            (k for k in shards if shards[k].family == own.family), key=lambda k: shards[k].number or 0
        )
        first, *others = sorted(
            self.owners(members), key=lambda owner: (not owner.shards, not owner.troubled)
        )
        if others:
            joined = dict.fromkeys([*first.shards, *(each for other in others for each in other.lineage)])
            self.put(first.model_copy(update={"shards": tuple(joined), "name": f"{workflow} / {own.family}"}))
        for other in others:
            self.put(other.model_copy(update={"renamed_to": first.key}))

    def rename(self, workflow_id: int, rename: JobRenamed) -> str | None:
        """Let the new name take over the old one's results. Return its key, unless nothing changed."""
        new_key = family_key(workflow_id, rename.new_name)
        old = self.owner(family_key(workflow_id, rename.old_name))
        # A job that was split has one successor: a second would be merged with the first.
        if old is None or old.key in rename.beside:
            return None
        name = family_name(old.name.partition(" / ")[0], rename.new_name)
        unseen = {"key": new_key, "name": name, "job": rename.new_name, "formerly": (), "shards": ()}
        new = self.owner(new_key) or old.model_copy(update=unseen)
        if new.key == old.key:
            return None
        formerly = tuple(dict.fromkeys((*old.lineage, *new.formerly)))
        self.put(new.model_copy(update={"formerly": formerly, "removed_at": None}))
        self.put(old.model_copy(update={"renamed_to": new.key}))
        return new.key

    def _shards_of_workflow(self, workflow_id: int, workflow: str) -> dict[str, Shard]:
        """Return the families that only their numbering or the configuration shows to be shards."""
        if workflow_id not in self._shards:
            families = self._stored.items(f"{workflow_id}-")
            self._known = families | self._known
            shards = shards_among((each.job_name for each in families.values()), self.rules, workflow)
            found = {key: shards[family.job_name] for key, family in families.items()}
            self._shards[workflow_id] = {
                key: shard for key, shard in found.items() if shard.number is not None and shard.total is None
            }
        return self._shards[workflow_id]
