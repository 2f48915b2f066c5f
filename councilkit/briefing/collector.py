"""Taking in sources and images, within the limits. What is named is read or refused, never dropped."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path, PurePath

from councilkit.briefing.diff import Diff, sides_of, stored_side, take_diff, with_versions
from councilkit.briefing.documents import reader_for
from councilkit.briefing.entries import File, Folder, interpret
from councilkit.briefing.limits import MAX_FILES, MAX_IMAGE_BYTES, MAX_IMAGES, MAX_TOTAL_BYTES, MB
from councilkit.briefing.sources import image_type, read_file, read_stream, text_source, to_image, to_source
from councilkit.model.source import Attachment, Image, Source
from councilkit.repository.folders import walk
from councilkit.repository.ignoring import NAME
from councilkit.repository.sending import KEPT_OUT, KEY_FILE, SUSPECT, SendRules
from councilkit.secrets.screening import Screen, SecretFound
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.files import real, repository_root, typed_path, within
from councilkit.support.messages import say
from councilkit.support.text import count, one_line, plain, text_hash


class Collector:
    def __init__(self, cwd: Path, workspace: Sequence[Path] | None, screen: Screen, piped: bytes | None = None) -> None:
        """`piped` stands in for standard input."""
        self.sources: list[Source] = []
        self.images: dict[str, Image] = {}
        self.left_out: list[str] = []
        self._cwd = cwd
        self._workspace = workspace
        self._root = repository_root(cwd)
        self._screen = screen
        self._piped = piped
        self._versions: dict[str, set[str]] = {}  # the hashes seen under each label
        self._bytes = 0
        self._files = 0

    def add(self, source: Source, note: str = "", *, key_file: bool = False) -> None:
        """Screen the source and keep it. `note` says what in the file could not be taken."""
        versions = self._versions.setdefault(source.label, set())
        if source.sha256 in versions:
            return
        size = self._bytes + len(source.text.encode(errors="replace"))
        if size > MAX_TOTAL_BYTES:
            raise TooLarge(f"With {source.label}, the context is over the limit of {MAX_TOTAL_BYTES // MB} MB of text.")
        self._screen.source(source, key_file=key_file)
        self._bytes = size
        self._files += source.kind not in ("note", "diff", "search", "decisions")
        if self._files > MAX_FILES:
            raise TooLarge(f"With {source.label}, the context is over the limit of {MAX_FILES} files.")
        versions.add(source.sha256)
        if len(versions) > 1:  # a quote must lead to one place
            source = replace(source, name=f"{source.name} ({len(versions)})")
        self.sources.append(source)
        if note:
            self.left_out.append(note)

    def take(self, entry: str) -> None:
        """Take a file, a range of its lines, a folder, a glob, or standard input."""
        if entry == "-":
            self._take_stdin()
        elif isinstance(target := interpret(entry, self._cwd), File):
            self._take_file(target)
        else:
            self._take_folder(entry, target)

    def take_attachment(self, attachment: Attachment) -> None:
        name = one_line(PurePath(attachment.name.replace("\\", "/")).name) or "attachment"
        key_file = self._screen_named(name, name)
        if attachment.is_text:
            self.add(text_source(attachment.data, name), key_file=key_file)
        elif image_type(attachment.data):
            self._add_image(to_image(attachment.data, name))
        else:
            self.add(*to_source(attachment.data, name), key_file=key_file)

    def take_image(self, entry: str) -> None:
        path = typed_path(entry, self._cwd)
        name, recorded = self._identify(path)
        self._add_image(to_image(read_file(path, name, MAX_IMAGE_BYTES), name, recorded))

    def take_diff(self, ref: str) -> None:
        self._confine(self._root, "The repository")
        diff = take_diff(ref, self._root)
        for name in diff.files:
            self._screen.file_name(f"{name} (in the diff)", name)
        encodings = ", ".join(f"{part.names[-1]} is {part.encoding}" for part in diff.parts if part.encoding)
        label, text, remark = f"git diff {one_line(ref)}", self._sendable(diff, ref), one_line(encodings, 300)
        self.add(Source(name=label, kind="diff", text=text, sha256=text_hash(diff.text), remark=remark))
        for why, names in (("git does not track them", diff.untracked), ("they are binary", diff.binary)):
            if names:
                self.left_out.append(f"not in the diff, because {why}: {one_line(', '.join(names), 200)}")

    def _sendable(self, diff: Diff, ref: str) -> str:
        """The diff without the files that may not be sent, which are listed."""
        every_rules, kept = [SendRules(self._root)], []
        # A change cannot lift what `.councilignore` kept out before it, as by deleting a folder with its rule.
        changes_rules = any(PurePath(name).name == NAME for name in diff.files)
        if changes_rules and (before := sides_of(self._root, ref).before):
            every_rules.append(SendRules(self._root, stored_side(self._root, before)))
        for part, versions in with_versions(diff.parts, self._root):
            for rules, name, data in product(every_rules, part.names, versions):
                if (cause := rules.why_not(name, data, records=True)) and not self._allowed(cause):
                    self.left_out.append(f"not in the diff: {one_line(name)} {cause}")
                    break
            else:
                kept.append(self._screen.in_its_file(part.text, b"\n".join(versions).decode(errors="replace")))
        if not kept:
            raise BadInput(f"No file in the diff may be sent ({self.left_out[-1].partition(': ')[2]}).")
        return "".join(kept)

    def _allowed(self, cause: str) -> bool:
        """Whether `allow_secrets` lets through a file that was kept back for this cause."""
        return self._screen.allow and cause in (KEY_FILE, SUSPECT)

    def _take_stdin(self) -> None:
        if self._workspace is not None and not self._piped:  # a server's standard input is not its caller's
            raise BadInput("Standard input (-) cannot be read here. Name a file, or give the text as context.")
        if "standard input" in self._versions:
            return
        data = self._piped or (read_stream(sys.stdin.buffer, "standard input") if sys.stdin else b"")
        if not data.strip():
            raise BadInput(say("Standard input is empty, but {context_files} names it (-)."))
        self.add(*to_source(data, "standard input"))

    def _take_file(self, file: File) -> None:
        name, recorded = self._identify(file.path)
        key_file = self._screen_named(name, file.path.name, real(file.path).name)
        try:
            data = read_file(file.path, name)
        except TooLarge as error:
            if not file.lines or ((reader := reader_for(name)) and not reader.textual):
                raise
            raise TooLarge(f"{error} That holds for a range too.", self._how_to_send(*file.lines)) from None
        source, note = to_source(data, name, recorded, file.lines)
        if source.lines:
            self._screen.part(text_source(data, name), source.lines)
        self.add(source, note, key_file=key_file)

    def _screen_named(self, label: str, *names: str) -> bool:
        """Refuse a named file that may not be sent. Returns True for one that goes because secrets are allowed."""
        if cause := next(filter(None, (SendRules(self._root).why_not(name, named=True) for name in names)), None):
            self._screen.refuse(f"{label} {cause}, or a link to one")
        return bool(cause)

    def _how_to_send(self, first: int, last: int) -> str:
        if self._workspace is not None:  # a server has no pipe
            return "to send a part, give its text as context"
        pipe = f"sed -n {first},{last}p FILE | council ..."
        return say("to send a part, pipe it in: {pipe} {context_files} -, as for any text", pipe=pipe)

    def _take_folder(self, entry: str, target: Folder) -> None:
        """Take its files. Nobody named them one by one, so those that cannot be sent are left out, and listed."""
        self._confine(target.path, entry)
        folder = real(target.path)
        top = self._root if folder.is_relative_to(self._root) else repository_root(folder)
        rules, taken, kept_out, passed_over = SendRules(top), 0, 0, []
        for path in walk(folder, target.glob, self._root):
            # A link is judged by its own name and by its target's.
            names = [place.relative_to(top).as_posix() for place in (path, real(path)) if place.is_relative_to(top)]
            if KEPT_OUT in map(rules.why_not, names):
                kept_out += 1
                continue
            try:
                if path.is_symlink() and not within(path, [folder, self._root]):
                    raise BadInput(f"{one_line(path.name)} is a link that leads out of the folder.")
                name, recorded = self._identify(path, folder)
                data = read_file(path, name)
                cause = next(filter(None, (rules.why_not(judged, data) for judged in names)), None)
                if cause and not self._allowed(cause):
                    raise BadInput(f"{name} {cause}.")
                self.add(*to_source(data, name, recorded), key_file=bool(cause))
                taken += 1
            except TooLarge:
                raise
            except SecretFound as error:
                passed_over.append(error.finding)
            except BadInput as error:
                passed_over.append(error.cause.rstrip("."))
        if kept_out:
            passed_over.append(f"{count(kept_out, 'file')} in {entry} that .councilignore keeps out")
        if not taken:
            why = f" {count(len(passed_over), 'file')} left out, such as: {passed_over[0]}." if passed_over else ""
            raise BadInput(f"{entry} matches no file that can be read (.gitignore is honoured).{why}")
        self.left_out += passed_over

    def _add_image(self, image: Image) -> None:
        self.images.setdefault(image.sha256, image)
        if len(self.images) > MAX_IMAGES:
            raise TooLarge(f"With {image.name}, there are more than the limit of {MAX_IMAGES} images.")

    def _identify(self, path: Path, folder: Path | None = None) -> tuple[str, str | None]:
        """The name that seats and packets use, and the path from the repository's root if it can be checked later.

        A file from elsewhere is named from the folder that was asked for: the rest of its path is private.
        """
        place = real(path.parent) / path.name
        inside = place.is_relative_to(self._root)
        exact = place.relative_to(self._root if inside else (folder or place).parent).as_posix()
        name = plain(exact).replace("\n", " ")
        self._confine(path, name)
        leads_out = inside and os.path.islink(path) and not within(path, [self._root])  # noqa: PTH114
        return name, name if inside and name == exact and not leads_out else None

    def _confine(self, path: Path, name: str) -> None:
        if self._workspace is not None and not within(path, self._workspace):
            raise BadInput(f"{name} is outside the workspace, and so cannot be read.")
