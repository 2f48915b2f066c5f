"""Whether each family can be reached, and with what: a key, or a command's login."""

import os
import re
import shutil
import subprocess
import threading
from dataclasses import replace

from councilkit.model.choices import KEY_SOURCES
from councilkit.model.seat import Route
from councilkit.planning import clouds
from councilkit.planning.endpoints import base_url, checked_key, moved_by
from councilkit.planning.logins import Access, logged_in
from councilkit.planning.registry import Family, Registry
from councilkit.secrets import keyring
from councilkit.support.errors import BadInput
from councilkit.support.install import install_command, missing
from councilkit.support.messages import say
from councilkit.support.programs import ask_program, child_environment
from councilkit.support.text import one_line
from councilkit.support.values import choose

KEYRING = "the keyring"
OP_SECONDS = 90  # 1Password gives up on an unanswered prompt after 60
_ONE_PROMPT = threading.Lock()  # a server plans many runs at once, and each parallel read would raise its own prompt


class Credentials:
    """Looks each family up at most once, and only when a seat needs it. With `read` off, no vault is opened."""

    def __init__(self, registry: Registry, keys: str, *, read: bool) -> None:
        self.keys = choose(say("{keys} value"), keys, KEY_SOURCES, "keys")
        self._withheld = registry.key_variables
        self._disabled = registry.disabled
        self.read = read
        self.warnings: list[str] = []
        self.found: dict[str, Access] = {}
        self._locked = ""  # why 1Password failed; asking again would only prompt again

    def access(self, family: Family) -> Access:
        if family.name not in self.found:
            self.found[family.name] = self._look_up(family)
        return self.found[family.name]

    def will_ask_op(self, family: Family) -> bool:
        return self.read and self._uses("op") and family.name not in self.found and bool(_reference(family))

    def offered(self, family: Family) -> bool:
        """Whether to consider the family as a stand-in. Guessing at every vendor's item would mean many prompts."""
        return bool(family.default and family.name not in self._disabled and (family.core or self.named(family)))

    def named(self, family: Family) -> bool:
        """Whether the environment names a key for it, or the keyring has one."""
        referred = self._uses("op") and os.environ.get(family.setting("OP_REF"))
        return bool(referred or self._variable(family) or self._in_keyring(family))

    def ahead_of_keyring(self, family: Family) -> str:
        """The source whose key would be taken before the keyring's, if there is one."""
        return "1Password" if _reference(family) else family.variable if self._variable(family) else ""

    def stored_keys(self) -> tuple[list[str], list[str]]:
        """For the guard, the keyring's keys that no seat has read; and a warning if they cannot be had."""
        used = {name for name, access in self.found.items() if access.route and access.status == KEYRING}
        others = [name for name in keyring.kept() if name not in used] if self.read and self._uses("keyring") else []
        if not others:  # so that a dry run never waits behind another run's prompt
            return [], []
        try:
            with _ONE_PROMPT:
                return list(map(keyring.read, others)), []
        except BadInput as error:  # no seat needs them, and a key with a vendor's prefix is still caught
            return [], [f"The brief was not searched for your stored keys of {', '.join(others)}. {error.cause}"]

    def _uses(self, source: str) -> bool:
        return self.keys in ("auto", source)

    def _variable(self, family: Family) -> str:
        return os.environ.get(family.variable, "").strip() if self._uses("env") else ""

    def _in_keyring(self, family: Family) -> bool:
        return self._uses("keyring") and keyring.holds(family.name)

    def _look_up(self, family: Family) -> Access:
        if family.name in self._disabled:
            return Access(None, "disabled in your settings")
        if family.name == "gateway":
            address = "is set" if os.environ.get("COUNCIL_GATEWAY_URL") else "names it"
            return Access(None, f"used only as the backend; COUNCIL_GATEWAY_URL {address}")
        if family.place:
            return self._on_cloud(family)
        if family.transport.needs_key:
            return self._keyed(family)
        if family.transport.by_relay:
            return Access(_route(family), "you, or your agent, answer through files; no key")
        if family.program and family.takes_key:
            return self._program_with_key(family)
        if family.program:
            return logged_in(family, _route(family), self._withheld)
        if missing(extra := family.transport.extra):
            return Access(None, f"not installed; run {install_command(extra)}")
        return Access(_route(family), "in this process; no key")

    def _program_with_key(self, family: Family) -> Access:
        """A command, such as Copilot's, that is given a key in place of a login."""
        if missing(extra := family.transport.packages):
            return Access(None, f"not installed; run {install_command(extra)}")
        if moved := moved_by(family, key_from_variable=False):  # the plan would show a host that is not used
            return Access(None, f"`{family.program}` picks its own host; unset {moved}")
        keyed = self._keyed(family)
        access = logged_in(family, keyed.route, self._withheld) if keyed.route else keyed
        return replace(access, status=keyed.status) if access.route else access

    def _on_cloud(self, family: Family) -> Access:
        """A key as for any family, else the cloud's own sign-in."""
        if unset := clouds.unset(family, moved=bool(moved_by(family, key_from_variable=bool(self._variable(family))))):
            return Access(None, f"set {' and '.join(unset)}")
        if (extra := family.transport.packages) and missing(extra):
            return Access(None, f"not installed; run {install_command(extra)}")
        sign_in = clouds.SIGN_INS.get(family.name)
        if family.takes_key:
            access = self._keyed(family)
            if access.route or not (sign_in and self._uses("env")):
                return access
        if self.read and (problem := clouds.sign_in_problem(family)):
            return Access(None, problem)
        # The sign-in comes from the environment, so the vendor's variable for the address counts.
        route = replace(_route(family), url=base_url(family, key_from_variable=True))
        return Access(route, f"{sign_in}{'' if self.read else ' (not read yet)'}")

    def _keyed(self, family: Family) -> Access:
        """The family's key from 1Password, else its variable, else the keyring."""
        reference = _reference(family) if self._uses("op") else ""
        value, kept = self._variable(family), self._in_keyring(family)
        fallback = family.variable if value else KEYRING if kept else ""
        if reference and not self.read:
            status = f"1Password, {reference} (not read yet)" + (f", else {fallback}" if fallback else "")
            return Access(_route(family), status if shutil.which("op") else f"{status}; but `op` is not installed")
        if reference and (key := self._op_read(reference, family, fallback)):
            return Access(_route(family, key, "1Password"), f"1Password, {reference}")
        if value:
            return Access(_route(family, value, family.variable), family.variable)
        if kept and not self.read:
            return Access(_route(family, source=KEYRING), f"{KEYRING} (not read yet)")
        if kept and (key := _from_keyring(family)):
            return Access(_route(family, key, KEYRING), KEYRING)
        if family.local or not family.takes_key:
            return Access(_route(family), "no key needed")
        return Access(None, self._how_to_give_a_key(family, reference))

    def _how_to_give_a_key(self, family: Family, reference: str) -> str:
        if self._in_keyring(family) or self.keys == "keyring":
            return f"no key in the keyring; run `council key set {family.name}`"
        if self.keys == "env":
            return f"no key; set {family.variable}"
        variables = [family.variable] if family.variable and self._uses("env") else []
        if reference:
            return f"1Password has no {reference}; add it, or set {' or '.join([*variables, family.setting('OP_REF')])}"
        vault = f"COUNCIL_OP_VAULT to a vault with the item '{family.item}'"
        return f"no key; set {', or '.join([*variables, vault if family.item else family.setting('OP_REF')])}"

    def _op_read(self, reference: str, family: Family, fallback: str) -> str | None:
        """The key, or None when the item does not exist or the `fallback` may be used instead."""
        if not self._locked:
            environment = child_environment(self._withheld, ("OP_",))
            try:
                with _ONE_PROMPT:
                    answer = ask_program(["op", "read", reference], OP_SECONDS, environment)
            except FileNotFoundError:
                self._locked = "the `op` command is not installed"
            except (OSError, subprocess.TimeoutExpired) as error:
                self._locked = f"`op` did not answer ({type(error).__name__})"
            else:
                if answer.returncode == 0:
                    return answer.stdout.strip()
                if "isn't an item" in answer.stderr:
                    return None
                if re.search("does not have a field|could not find field", answer.stderr):
                    self.warnings.append(
                        f"The {family.label} item in 1Password has no field '{reference.rpartition('/')[2]}'."
                        f" Name the one that holds the key in {family.setting('OP_REF')}."
                    )
                    return None
                self._locked = one_line(answer.stderr, 240) or f"`op` exited with {answer.returncode}"
        if not fallback:
            raise BadInput(
                f"1Password could not give the {family.label} key: {self._locked.rstrip('.')}.",
                "unlock or sign in to 1Password",
                say("set {variable} and use {server.keys} env", variable=family.variable or "the key"),
            )
        self.warnings.append(f"1Password could not be read, so the {family.label} key is from {fallback}.")
        return None


def _from_keyring(family: Family) -> str:
    """The family's key from the keyring. A failure raises, so that the seat does not go to another family unasked."""
    try:
        with _ONE_PROMPT:
            return checked_key(keyring.read(family.name), KEYRING)
    except BadInput as error:
        cause = say("The {label} key was kept in the keyring. {why}", label=family.label, why=error.cause)
        raise BadInput(cause, *error.remedies, *([f"set {family.variable}"] if family.variable else [])) from None


def _reference(family: Family) -> str:
    if reference := os.environ.get(family.setting("OP_REF"), "").strip():
        if not reference.startswith("op://"):
            raise BadInput(f"{family.setting('OP_REF')} must be a reference such as op://vault/item/credential.")
        return reference
    vault = os.environ.get("COUNCIL_OP_VAULT", "").strip()
    return f"op://{vault}/{family.item}/credential" if vault and family.item else ""


def _route(family: Family, key: str = "", source: str = "") -> Route:
    headers = {header: checked_key(os.environ.get(name, ""), name) for header, name in family.header_variables.items()}
    return Route(
        label=family.label,
        transport=family.transport,
        url=base_url(family, key_from_variable=source == family.variable),
        key=checked_key(key, source),
        key_source=source,
        local=family.local,
        guessed=family.usual_port and not moved_by(family, key_from_variable=False),
        headers=tuple((header, value) for header, value in headers.items() if value),
        place=tuple(clouds.place(family).items()),
        parallel=family.parallel,
    )
