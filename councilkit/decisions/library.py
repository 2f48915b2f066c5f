"""Finding and reading a repository's packets and ADRs. There is no index: a packet is known by its front matter."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from councilkit.decisions.adr_folders import ENDINGS, USUAL, home_of, named_folders, number_of, stem_of
from councilkit.decisions.adr_record import Adr, parse_adr, settled
from councilkit.decisions.catalog import Catalog
from councilkit.model.own_files import is_packet
from councilkit.packets.packet import MAX_PACKET_BYTES, Packet, packet_from
from councilkit.repository.disk import read_start
from councilkit.repository.settings import adr_folders_in
from councilkit.repository.snapshot import NotFetched, Snapshot
from councilkit.repository.worktree import Tree, WorkTree
from councilkit.support.errors import BadInput
from councilkit.support.files import real, typed_path, within
from councilkit.support.text import count, did_you_mean

_PROPOSED = b"---\nformat: 1\nstatus: proposed\n"


class Library:
    def __init__(self, root: Path, cwd: Path, folders: Sequence[Path], configured: Sequence[str] = ()) -> None:
        self.root, self.cwd = root, cwd
        self.folders = folders  # where packets are written, searched even if git ignores them
        self._configured = configured  # the ADR folders in council.yaml

    @cached_property
    def adr_folders(self) -> list[str]:
        """The ADR folders that settings name. Others are recognised by their usual names."""
        return named_folders(WorkTree(self.root).read, self._configured)

    def catalog(self, tree: Tree | None = None, *, outline: bool = False, known: Sequence[Packet] = ()) -> Catalog:
        """The records of `tree`, or of the work tree. With `outline`, packets have only what says what they govern.

        `known` packets are the same in this tree, and are not read again.
        """
        tree = tree or WorkTree(self.root)
        names, folders = self._candidates(tree), self.adr_folders
        if isinstance(tree, Snapshot):  # a change cannot hide a folder by dropping its name from council.yaml
            folders = named_folders(tree.read, [*self._configured, *adr_folders_in(tree)])
        return self._read(tree, names, folders, outline=outline, known=known)

    def adr_names(self) -> dict[str, str]:
        """Each file in an ADR folder that may be a record, with that folder."""
        return {name: home for name in self._candidates() if (home := home_of(name, self.adr_folders))}

    def adrs(self) -> list[Adr]:
        """Every ADR, in the order of their paths, those that council filed included."""
        return self._read(WorkTree(self.root), list(self.adr_names()), self.adr_folders).adrs

    def adr_at(self, path: Path) -> Adr | None:
        """The ADR in this file, if it is one. The rest of its folder is read too, since that may settle its status."""
        if not ((home := home_of(name := self.name_of(path), self.adr_folders)) and within(path, [self.root])):
            return None
        names = sorted({name, *(other for other, its in self.adr_names().items() if its == home)})
        return next(
            (adr for adr in self._read(WorkTree(self.root), names, self.adr_folders).adrs if adr.name == name), None
        )

    def name_of(self, path: Path) -> str:
        place = real(path)
        return place.relative_to(self.root).as_posix() if place.is_relative_to(self.root) else place.name

    def inside(self, recorded: Any) -> Path | None:
        """The file that a path in a packet names, unless that leads out of the repository."""
        place = WorkTree(self.root).place(recorded)
        return None if place is None else Path(place)

    def read(self, path: Path) -> Packet:
        """The packet, or the ADR, in a file."""
        if adr := self.adr_at(path):
            return adr
        name = self.name_of(path)
        try:
            return packet_from(read_start(str(path), MAX_PACKET_BYTES + 1) or b"", name, path)
        except OSError as error:
            raise BadInput(f"{name} cannot be read: {error.strerror}.") from None

    def all(self) -> tuple[list[Packet], dict[str, str]]:
        """The packets, newest first, and by name a message for each that is broken."""
        return self._scan(self._candidates())

    def decided(self) -> tuple[list[Packet], dict[str, str]]:
        """As `all`, but a packet that still opens as we wrote it, proposed, is passed over unread."""
        tree = WorkTree(self.root)

        def untouched(name: str) -> bool:
            with suppress(OSError):
                return tree.is_direct(name) and read_start(tree.top + name, len(_PROPOSED)) == _PROPOSED
            return False

        return self._scan([name for name in self._candidates() if not untouched(name)])

    def lists(self, packet: Packet) -> bool:
        """Whether `all` finds it. A packet can be opened by its path wherever it is."""
        return bool(packet.path and within(packet.path, [self.root])) and packet.name in self._candidates()

    def called(self, slug: str) -> tuple[list[Packet], dict[str, str]]:
        """As `all`, but only the files with this name, in whichever folder."""
        return self._scan([name for name in self._candidates() if _slug(name) == slug.lower()])

    def find(self, typed: str, *, anywhere: bool = True) -> Packet:
        """A packet or an ADR, by its path, its slug, or a start of its slug that no other has."""
        stranger = None
        if path := self._typed_file(typed, anywhere):
            try:
                return self.read(path)
            except BadInput as error:
                if "/" in typed or os.sep in typed:
                    raise
                stranger = error  # a file in this folder may merely share the packet's name
        slug = typed.strip().lower().removesuffix(".md")
        packets, problems = self.called(slug)
        if not (packets or problems):
            packets, problems = self._nearly(slug)
        names = [*(packet.name for packet in packets), *problems]
        if len(names) > 1:
            raise BadInput(f"Several packets are called {slug}: {', '.join(names[:10])}. Give the path.")
        if problems:
            raise BadInput(problems[names[0]])
        if packets:
            return packets[0]
        raise stranger or BadInput(f"There is no packet '{typed}'. {self._hint(_slug(slug))}")

    def _nearly(self, slug: str) -> tuple[list[Packet], dict[str, str]]:
        """An ADR by its name, with or without its number, or by that number; else by how the name starts."""
        adrs, number = self.adrs(), number_of(slug.upper()) if re.fullmatch(r"(?:[a-z]+[-_ ]?)?\d+", slug) else None

        def names(adr: Adr) -> tuple[str, str]:
            return (stem := stem_of(adr.name).lower()), re.sub(r"^(?:[a-z]{2,10}(?=[-_ ]?\d))?[-_ \d]+", "", stem)

        def is_it(adr: Adr) -> bool:
            own = number_of(stem_of(adr.name))
            return slug in names(adr) or bool(
                number and own and number[1] == own[1] and number[0] in ("", "adr", own[0])
            )

        exact: list[Packet] = [adr for adr in adrs if slug and is_it(adr)]
        if exact or not slug:
            return exact, {}
        packets, problems = self._scan([name for name in self._candidates() if _slug(name).startswith(slug)])
        if packets or problems or number:
            return packets, problems
        return [adr for adr in adrs if any(name.startswith(slug) for name in names(adr))], {}

    def _typed_file(self, typed: str, anywhere: bool) -> Path | None:
        for path in (typed_path(typed, self.cwd), typed_path(typed, self.root)):
            if not os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises on a name that is too long)
                continue
            if within(path, [self.root]):
                return real(path)
            if Path(os.path.normpath(path)).is_relative_to(self.root):
                raise BadInput(_leads_out(typed))
            if anywhere:
                return real(path)
        return None

    def _hint(self, slug: str) -> str:
        slugs = [_slug(packet.name) for packet in self.all()[0]]
        longer = [name for name in slugs if slug in name]
        hint = f"Did you mean {longer[0]}?" if len(longer) == 1 else did_you_mean(slug, slugs)
        return hint if hint.endswith("?") else "`council list` shows them."

    def _scan(self, names: Sequence[str]) -> tuple[list[Packet], dict[str, str]]:
        catalog = self._read(WorkTree(self.root), names, None)
        return catalog.packets, catalog.problems

    def _read(
        self,
        tree: Tree,
        names: Sequence[str],
        adr_folders: Sequence[str] | None,
        *,
        outline: bool = False,
        known: Sequence[Packet] = (),
    ) -> Catalog:
        """Read these files into a catalog. With `adr_folders` None, only packets are read."""
        catalog = Catalog(tree)
        unfetched = []
        same = {packet.name: packet for packet in known}
        homes = {name: adr_folders is not None and home_of(name, adr_folders) for name in names}
        names = [name for name in names if homes[name] or name.lower().endswith(".md")]
        tree.fetch(name for name in names if name not in same)
        for name in names:
            if name in same:
                catalog.packets.append(same[name])
                continue
            try:
                if (data := self._content(tree, name)) is None:
                    continue
                if name.lower().endswith(".md") and is_packet(data):
                    catalog.packets.append(packet_from(data, name, self.root / name, outline=outline))
                elif home := homes[name]:
                    catalog.adrs.append(parse_adr(data, name, home, self.root / name))
            except OSError as error:
                catalog.problems[name] = f"{name} cannot be read: {error.strerror}."
            except NotFetched as error:
                if homes[name] or any((self.root / name).is_relative_to(folder) for folder in self.folders):
                    catalog.problems[name] = str(error)
                else:
                    unfetched.append(name)
            except BadInput as error:
                catalog.problems[name] = str(error)
        if unfetched:  # there may be thousands, so they are one problem
            catalog.problems["*.md"] = (
                f"This partial clone lacks {count(len(unfetched), 'Markdown file')}, such as {unfetched[0]}, and any"
                f" may be a packet. `git grep -c . {tree.commit or '--cached'} -- ':/*.md'` fetches them."
            )
        catalog.packets.sort(key=lambda packet: packet.front.date, reverse=True)
        catalog.adrs = settled(catalog.adrs)
        return catalog

    def _content(self, tree: Tree, name: str) -> bytes | None:
        if isinstance(tree, Snapshot):
            return tree.read(name)
        if tree.is_direct(name):
            return read_start(tree.top + name, MAX_PACKET_BYTES + 1)
        if (self.root / name).parent in self.folders and tree.place(name) is None:
            raise BadInput(_leads_out(name))
        return tree.omitted.read(name)

    def _candidates(self, tree: Tree | None = None) -> list[str]:
        """The files that may be records, sorted."""
        tree = tree or WorkTree(self.root)
        names = tree.names if isinstance(tree, Snapshot) else self._on_disk(tree)
        documents = {name for name in names if name.lower().endswith(ENDINGS)}
        # A copy of this tool inside the repository brings its own example packet.
        homes = [name.removesuffix("prompts/chair.md") for name in documents if name.endswith("/prompts/chair.md")]
        copies = tuple(home for home in homes if tree.exists(home + "councilkit"))
        return sorted(name for name in documents if not name.startswith(copies))

    def _on_disk(self, tree: WorkTree) -> Iterator[str]:
        folders = list(self.folders)
        if tree.listed is not None:
            yield from tree.listed
        elif (self.root / ".git").exists():  # no git, or a checkout that it distrusts, as in many a CI container
            folders.append(self.root)
        else:  # the root may be a whole home folder, so only its top is searched
            paths = [*self.root.glob("*.md"), *self.root.glob("*/*.md")]
            yield from (path.relative_to(self.root).as_posix() for path in paths)
            folders += [self.root / name for name in (*USUAL, *self.adr_folders) if name != "." and "\0" not in name]
        for folder in folders:
            yield from self._walk(folder)

    def _walk(self, folder: Path) -> Iterator[str]:
        if within(folder, [self.root]):
            for place, folders, files in os.walk(real(folder)):
                folders[:] = [name for name in folders if not os.path.lexists(f"{place}/{name}/.git")]
                prefix = "".join(f"{part}/" for part in Path(place).relative_to(self.root).parts)
                yield from (prefix + name for name in files)


def _slug(name: str) -> str:
    return name.rpartition("/")[2].lower().removesuffix(".md")


def _leads_out(name: str) -> str:
    return f"{name} is a link that leads out of the repository, and was not read."
