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
    """The terminal's wording. Any other field has the flag of its own name."""
    name = field.removeprefix(SERVER)
    return _FLAGS.get(name, "--" + name.replace("_", "-"))


def server_wording(names: Mapping[str, str]) -> Wording:
    """`names` are a caller's for the fields that it may set. Whoever starts the server does so with flags."""

    def wording(field: str) -> str | None:
        if field.startswith(SERVER):
            return flag(field)
        return f"`{names[field]}`" if field in names else None

    return wording
