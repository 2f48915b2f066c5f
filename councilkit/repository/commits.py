"""Naming commits: a ref, the last one, those being merged, and where a branch left another."""

from contextlib import suppress
from pathlib import Path

from councilkit.support.errors import BadInput
from councilkit.support.programs import git, git_line

DEEPEN = "To get the history, run `git fetch --unshallow`, or in GitHub Actions give actions/checkout `fetch-depth: 0`."
UNFILTER = "Clone it without --filter."


def git_folder(root: Path) -> Path:
    """The repository's git folder, found without starting git. A linked work tree's `.git` is a file that names it."""
    with suppress(OSError, ValueError):
        return root / (root / ".git").read_text(encoding="utf-8").removeprefix("gitdir:").strip()
    return root / ".git"


def shared_folder(root: Path) -> Path:
    folder = git_folder(root)
    return folder.parent.parent if (folder / "commondir").exists() else folder


def require_git(root: Path) -> None:
    if not (root / ".git").exists():
        raise BadInput("A change is read from git, and this folder is not in a git repository.")
    git(root, "rev-parse", "--git-dir")  # in its own words, if git is missing or distrusts the checkout


def commit_of(root: Path, ref: str) -> str | None:
    if not ref.strip() or ref.strip().startswith(("-", "^")):
        return None
    return git_line(root, "rev-parse", "--verify", "--quiet", f"{ref.strip()}^{{commit}}")


def empty_tree(root: Path) -> str:
    return git(root, "hash-object", "-t", "tree", "--stdin").decode().strip()


def being_merged(root: Path) -> list[str]:
    """The other sides of a merge that is not committed yet."""
    with suppress(OSError, ValueError):
        return [word for word in (git_folder(root) / "MERGE_HEAD").read_text("ascii").split() if word.isalnum()]
    return []


def is_shallow(root: Path) -> bool:
    return (shared_folder(root) / "shallow").exists()


def cut_off_at(root: Path, commit: str) -> list[str]:
    """The commits at which a shallow clone's history of this one ends early."""
    if not is_shallow(root):
        return []
    ends = (shared_folder(root) / "shallow").read_text("ascii").split()
    oldest = git(root, "rev-list", "--max-parents=0", commit, "--").decode().split()
    return [one for one in oldest if one in ends and b"\nparent " in git(root, "cat-file", "commit", one)]


def is_partial(root: Path) -> bool:
    """Whether it was cloned with --filter. Git would fetch what it lacks, and is not allowed to."""
    return any((shared_folder(root) / "objects" / "pack").glob("*.promisor"))


def merge_base(root: Path, ref: str) -> str:
    """Where the current branch left `ref`. A merge that is in progress counts as made."""
    commit = commit_of(root, ref)
    if commit and (base := git_line(root, "merge-base", commit, "HEAD", *being_merged(root))):
        return base
    if not commit and commit_of(root, f"origin/{ref}"):
        cause = f"There is no '{ref}' here. Did you mean origin/{ref}?"
    elif is_shallow(root):
        lacks = f"the commit that HEAD shares with '{ref}'" if commit else f"'{ref}'"
        fetch = "" if commit else " The base branch must be fetched too."
        cause = f"This is a shallow clone, and it lacks {lacks}. {DEEPEN}{fetch}"
    elif commit:
        cause = f"'{ref}' and HEAD have no commit in common."
    else:
        cause = f"'{ref}' is not a branch, tag or commit here. Name one, such as origin/main, or `git fetch` it first."
    raise BadInput(cause, field="base")
