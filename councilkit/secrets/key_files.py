"""Files that are kept for keys: those that certainly are, and those that only look it."""

import re
from pathlib import PurePath

from councilkit.secrets.containers import SECRET_KIND
from councilkit.secrets.values import looks_random, runs
from councilkit.support.text import unix_lines

_KEY_FILES = (
    r"\.env(?:[._-].*)?|.*\.env|\.envrc|\.dev\.vars",
    r"id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?",
    r".*\.(?:key|p8|p12|pfx|jks|keystore|ppk|kdbx)|.*(?:key|private).*\.pem",
    r"[._]netrc|\.pgpass|\.pypirc|\.git-credentials|\.htpasswd|\.?credentials(?:\.json)?",
    r".*\.tfstate(?:\.backup)?|kubeconfig|\.vault-token|\.?vault[._-]?pass(?:word)?(?:\.txt)?",
)
_KEY_FILE = re.compile("|".join(_KEY_FILES))
_EXAMPLE = re.compile(r"(?<![a-z])(?:example|sample|template|tmpl|dist|defaults?|schema|pub(?:lic)?(?:key)?)(?![a-z])")

_CODE_OR_PROSE = re.compile(
    r"\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|rb|php|cs|fs|swift|dart|[ch](?:c|pp)?|mm?|exs?|erl|hs|clj"
    r"|lua|zig|tf|proto|sql|html?|s?css|svg|png|mdx?|rst|adoc)$"
)
# One of these is in every path that the three patterns below match. It spares a large tree their cost.
_HINT = re.compile(r"secret|cred|pass|pw|token|key|vault|account|/\.|^\.|pem|tfvars|ovpn|id_|kube|gpg|\.env|netrc")
_KEY_FOLDER = re.compile(r"(?:^|/)(?:[._]?(?:[\w.-]*[_.-])?(?:secrets?|credentials|creds|passwords)|\.?keys"
                         r"|\.(?:ssh|aws|gnupg|kube|azure|gcloud|envs?))/")  # fmt: skip
_TOOL_LOGINS = re.compile(
    r"(?:^|/)(?:\.(?:my\.cnf|s3cfg|boto|dockercfg|docker/config\.json|\w+_history)|id_(?:rsa|dsa|ecdsa|ed25519)[^/]*)$"
    r"|\.(?:pem|tfvars(?:\.json)?|ovpn|keytab|gpg|pgpass|htpasswd|netrc|env[._-][^/]*)$"
)
_KEY_WORDS = re.compile(
    r"(?:secrets?|credentials?|creds|passw(?:or)?ds?|passphrase|\bpass|\bpwd?|token|\bkey|api ?keys?|\bvault"
    r"|service account|kubeconfig)"
    r"(?: (?:dev|development|stag(?:e|ing)|prod|production|live|test|local|ci|old|new|bak|backup|enc|file|\d+"
    r"|txt|ya?ml|json|toml|ini|cfg|conf|config|properties|xml|csv|xlsx?|docx?|sh|b))*$|^(?:client )?secrets? "
)


def is_key_file(path: PurePath | str) -> bool:
    """Whether the name is one that only a file of keys has, as `.env` and `id_rsa` are."""
    name = str(path).replace("\\", "/").rstrip("/").rpartition("/")[2].lower()
    return bool(_KEY_FILE.fullmatch(name)) and not _EXAMPLE.search(name)


def may_hold_keys(name: str, data: bytes) -> bool:
    """Whether the path or the content suggests keys. Code and prose are left to the guard."""
    lowered = name.lower()
    if not (data or _HINT.search(lowered)) or _CODE_OR_PROSE.search(lowered):
        return False
    last = name.rpartition("/")[2]
    words = " ".join(runs(last)).lower()
    by_name = _KEY_FOLDER.search(lowered) or _TOOL_LOGINS.search(lowered) or _KEY_WORDS.search(words)
    return bool(by_name and not _EXAMPLE.search(last.lower())) or _looks_like_keys(data)


def _looks_like_keys(data: bytes) -> bool:
    """Whether the file is a Kubernetes Secret with values, or is nothing but one random word."""
    text = unix_lines(data.replace(b"\0", b"").decode("ascii", "ignore"))  # all that is looked for is ASCII
    if re.fullmatch(r"\s*+[!-~]{8,4096}+\s*", text) and not re.search(r"""["'(<]|://""", text):
        return looks_random(text)
    is_secret = "Secret" in text and re.search(SECRET_KIND, text)
    return bool(is_secret and re.search(r'(?m)^ *(?:data|stringData):|"(?:data|stringData)":', text))
