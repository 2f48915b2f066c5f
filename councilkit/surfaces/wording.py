"""What each surface calls a request's fields."""

from collections.abc import Mapping

from councilkit.support.messages import SERVER, Wording

_FLAGS = {
    "options": "--option",
    "images": "--image",
    "write_packet": "--stdout",
    "criteria": "--criterion",
    "urls": "--url",
    "answers": "--answer",
}


def flag(field: str) -> str:
    """What the terminal calls a field: usually the flag of the same name."""
    name = field.removeprefix(SERVER)
    return _FLAGS.get(name, "--" + name.replace("_", "-"))


def server_wording(names: Mapping[str, str]) -> Wording:
    """How a server's messages name fields: by `names` for those that a caller may set, and its own by their flags."""

    def wording(field: str) -> str | None:
        if field.startswith(SERVER):
            return flag(field)
        return f"`{names[field]}`" if field in names else None

    return wording
