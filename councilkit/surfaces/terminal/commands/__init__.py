"""The subcommands. None needs a key, and only `doctor --live` calls a model. Each imports only what it uses."""

from argparse import Namespace
from importlib import import_module

from councilkit.support.install import require

_HANDLERS = {
    "list": ("packets", "list_packets"),
    "show": ("packets", "show"),
    "accept": ("packets", "decide"),
    "reject": ("packets", "decide"),
    "check": ("packets", "check"),
    "history": ("history", "list_runs"),
    "doctor": ("setup", "doctor"),
    "models": ("setup", "models"),
    "roles": ("setup", "roles"),
}
_SERVERS = {"mcp": "mcp", "serve": "web"}  # each has a package and an extra of that name


def run(args: Namespace) -> int:
    if extra := _SERVERS.get(args.command):
        require(extra, f"`council {args.command}`")
        import_module(f"councilkit.surfaces.{extra}.server").serve(args)
        return 0
    module, handler = _HANDLERS[args.command]
    return getattr(import_module(f".{module}", __name__), handler)(args) or 0
