"""Files that are kept for keys: those that certainly are, and those that only look it."""

import re
from pathlib import PurePath

from councilkit.secrets.values import looks_random, runs

_KEY_FILES = (
    r"\.env(?:[._-].*)?|.*\.env|\.envrc|\.dev\.vars",
    r"id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?",
    r".*\.(?:key|p8|p12|pfx|jks|keystore|ppk|kdbx)|.*(?:key|private).*\.pem",
    r"[._]netrc|\.pgpass|\.pypirc|\.git-credentials|\.htpasswd|\.?credentials(?:\.json)?",
    r".*\.tfstate(?:\.backup)?|kubeconfig|\.vault-token|\.?vault[._-]?pass(?:word)?(?:\.txt)?",
)
_KEY_FILE = re.compile("|".join(_KEY_FILES))
_EXAMPLE = re.compile(r"(?<![a-z])(?:example|sample|template|tmpl|dist|defaults?|schema|pub(?:lic)?(?:key)?)(?![a-z])")

# Code and prose about secrets hold none as a rule, and the guard reads them.
_CODE_OR_PROSE = re.compile(
    r"\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|rb|php|cs|fs|swift|dart|[ch](?:c|pp)?|mm?|exs?|erl|hs|clj"
    r"|lua|zig|tf|proto|sql|html?|s?css|svg|png|mdx?|rst|adoc)$"
)
_HINT = re.compile(r"secret|cred|pass|pw|token|key|vault|account|[/.]\.|^\.|pem|tfvars|ovpn|id_|kube|env|gpg")
_KEY_FOLDER = re.compile(r"(?:^|/)(?:[._]?(?:[\w.-]*[_.-])?(?:secrets?|credentials|creds|passwords)|\.?keys"
                         r"|\.(?:ssh|aws|gnupg|kube|azure|gcloud|envs?))/")  # fmt: skip
_TOOL_LOGINS = re.compile(
    r"(?:^|/)(?:\.(?:my\.cnf|s3cfg|boto|dockercfg|docker/config\.json|\w+_history)|id_(?:rsa|dsa|ecdsa|ed25519)[^/]*)$"
    r"|\.(?:pem|tfvars(?:\.json)?|ovpn|keytab|gpg)$"
)
_KEY_WORDS = re.compile(
    r"(?:secrets?|credentials?|creds|passw(?:or)?ds?|passphrase|\bpass|\bpwd?|token|\bkey|api ?keys?|\bvault"
    r"|service account|kubeconfig)"
    r"(?: (?:dev|development|stag(?:e|ing)|prod|production|live|test|local|ci|old|new|bak|backup|enc|file|\d+"
    r"|txt|ya?ml|json|toml|ini|cfg|conf|config|properties|xml|csv|sh|b))*$|^(?:client )?secrets? "
)


def is_key_file(path: PurePath | str) -> bool:
    """Whether the name is one that only a file of keys has, as `.env` and `id_rsa` are."""
    name = str(path).replace("\\", "/").rstrip("/").rpartition("/")[2].lower()
    return bool(_KEY_FILE.fullmatch(name)) and not _EXAMPLE.search(name)


def named_for_keys(name: str) -> bool:
    """Whether the path suggests keys, as `secrets/db.yaml` and `api-token.txt` do."""
    lowered, last = name.lower(), name.rpartition("/")[2]
    if not _HINT.search(lowered) or _CODE_OR_PROSE.search(lowered) or _EXAMPLE.search(last.lower()):
        return False
    words = " ".join(runs(last)).lower()
    return bool(_KEY_FOLDER.search(lowered) or _TOOL_LOGINS.search(lowered) or _KEY_WORDS.search(words))


def may_hold_keys(data: bytes) -> bool:
    """Whether the file is a Kubernetes Secret with values, or is nothing but one random word."""
    data = data.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")  # UTF-16 too
    if re.fullmatch(rb"\s*+[!-~]{8,4096}+\s*", data) and not re.search(rb"""["'(<]|://""", data):
        return looks_random(data.decode())
    is_secret = b"Secret" in data and re.search(rb"""(?m)^[ -]*kind: *["']?Secret\b|"kind": *"Secret",""", data)
    return bool(is_secret and re.search(rb"""(?m)^ *(?:data|stringData):|"(?:data|stringData)":""", data))
