"""What a credential looks like in text.

Every pattern begins with a literal and either fails within a fixed distance or consumes what it read. That keeps
the time linear, and lets a plain substring test pass over most rules.
"""

import re
from collections.abc import Iterable, Iterator

from councilkit.secrets.containers import kubernetes_secrets, table_passwords
from councilkit.secrets.statements import stated_credentials
from councilkit.secrets.values import (
    TECHNICAL_TERM,
    UUID,
    SecretSpan,
    compiled,
    is_password,
    is_random_token,
    is_stock_password,
    looks_generated,
    looks_random,
    runs,
)
from councilkit.secrets.vendors import private_keys, vendor_tokens


def find_credentials(text: str) -> Iterator[SecretSpan]:
    yield from vendor_tokens(text)
    yield from private_keys(text)
    yield from _url_passwords(text)
    yield from _with_their_tails(text, _curl_logins(text))
    lowered = text.lower() if text.isascii() else text.encode(errors="replace").lower().decode()  # same offsets
    yield from stated_credentials(text, lowered)
    yield from kubernetes_secrets(text)
    yield from table_passwords(text, lowered)
    yield from _with_their_tails(text, _loosely_named(text, lowered))
    if ":" in text or "=" in text or ">" in text:
        yield from _with_their_tails(text, _assignments(text, lowered, _VALUE))
        if "&" in text:  # it may end a value or be part of one, and either reading can hide what the other finds
            yield from _with_their_tails(text, _assignments(text, lowered, _VALUE_WITH_AMPERSANDS))
        yield from _generated(text, lowered)
        yield from _headers(text, lowered)


# Passwords in addresses

_URL_LOGIN = r"""([^\s:/@"']{0,64}+):([^\s/@"'`]{6,200}+)@[\w\[]"""
_UNESCAPED_LOGIN = r"""[\w.-]{0,64}+:(?!\d+[/,?#])([^\s"'`\\]{10,64})@[\w\[]"""  # with an @ or a / in the password


def _url_passwords(text: str) -> Iterator[SecretSpan]:
    if "@" in text:
        for match in compiled("://", _URL_LOGIN).finditer(text):
            user, password = match[1], re.sub("%[0-9A-Fa-f]{2}", "", match[2])
            is_port = re.match(r"\d+[,?#]", password)  # host:5432,user:pw@other
            if len(password) >= 6 and password.lower() != user.lower() and not (is_port or is_stock_password(password)):
                yield SecretSpan(*match.span(2), "a password in an address")
        for match in compiled("://", _UNESCAPED_LOGIN).finditer(text):
            if looks_generated(match[1]):
                yield SecretSpan(*match.span(1), "a password in an address")


# Values given to a name that says what they are. These patterns run on the text in lower case.

_PLAIN = r"""[^\s"'`,;&<\\]"""
_ASSIGNED = (
    r"(?:_(?:base|prod|production|live|\d)|-data)?"  # SECRET_KEY_BASE, client-key-data
    r"""(?:\\?["'`]\]?|: ?str(?:ing)?)?[ \t]{0,40}+(?::=|=>|[:=]|>(?=[^\s<]{8,400}+</))[ \t]{0,40}+"""
)
_VALUE = rf"""(?:\\?["'`](?P<quoted>[^\s"'`\\]{{8,}}+)|(?P<bare>{_PLAIN}{{8,}}+))"""
_INNER_AMPERSAND = r"&(?![$\w.%\[\]-]{1,40}+=|amp;|&)"  # not one that begins a query's next field, or a command
_VALUE_WITH_AMPERSANDS = rf"(?!\$\w{{1,40}}+&[a-z]{{2,20}}+\s)(?P<bare>{_PLAIN}(?:{_PLAIN}|{_INNER_AMPERSAND}){{7,}}+)"
# A value with any marks in it is known to be whole by its closing quote, or by the end of its line.
_MARKED = r"""[^\s"'\\]{10,100}+"""
_WHOLE_VALUE = rf"""(?:\\?["'](?P<quoted>{_MARKED})\\?["']|(?P<bare>{_MARKED})[ \t\r]{{0,40}}+(?:\n|\Z|#))"""
# Marks that usually end a value, where what follows is no next field, closing tag or escape.
_INNER_MARK = (
    rf"{_INNER_AMPERSAND}|[,;](?![\w.-]{{1,40}}+[=:]|[a-z]{{1,20}}+ [a-z ]{{1,20}}+=)|<(?![/!]|br)|\\(?![nrt])"
)
_TAIL = rf"(?i:(?:{_INNER_MARK}){{1,8}}+{_PLAIN}{{1,200}}+){{1,8}}+"
_KEY_KINDS = ("api", "access", "secret", "private", "account", "master", "signing", "encryption", "auth", "client")
_KEY_NAME = "|".join(f"(?<={kind}key)|(?<={kind}[ _.-]key)" for kind in (*_KEY_KINDS, "app", "subscription"))
_PASSWORD_NAMES = {"pass": r"(?:wd|word|phrase|(?<=[_.-]pass))", "pwd": ""}
_TOKEN_NAMES = {"secret": "", "token": "", "key": f"(?:{_KEY_NAME})", "auth": r'(?<=[_"]auth)'}
# Cursors and public identifiers that are also called tokens.
_HARMLESS_TOKEN = r"(?:page|next|continuation|sync|client|request|idempotency|publickey|change|update)[_-]?\Z"
_TYPE_NAME = r"[A-Z]\w*(?:Key|Token|Secret|Password)[A-Za-z]*[)\]:>?]*"
_CODE = r"[(\[]|^[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)+[)\]}!:.]*$"
_REFERENCE = r"://|^[~^]|^\.*/[A-Z]?[a-z_.-]+/|^\.+/|^v?\d+\.\d+|^sha\d+[-:]|^arn:|^\$2[aby]\$|^\$argon2|^0x"
# A pass over data, and the shell's working directory.
_OTHER_MEANING = (
    r"(?<![a-z])(?:(?:first|second|third|last|next|final|single|multi|forward|backward|render|compiler|low|high)"
    r"[_.-]pass(?![a-z])|oldpwd|pwd=/)"
)
_AUTHORIZATION = r"""["']?\]?[ \t]{0,40}+[:=,][ \t]{0,40}+["']?(?:bearer|basic|token) ([\w.~+/=-]{16,})"""


def _named(lowered: str, value_form: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Each value of this form that is given to one of the names, with the word that marks the name."""
    for word, rest in (*_PASSWORD_NAMES.items(), *_TOKEN_NAMES.items()):
        if word in lowered:
            for match in compiled(word, rest + _ASSIGNED + value_form).finditer(lowered):
                yield word, match


def _assignments(text: str, lowered: str, value_form: str) -> Iterator[SecretSpan]:
    for word, match in _named(lowered, value_form):
        quoted = match.lastgroup == "quoted"
        start, end = match.span("quoted" if quoted else "bare")
        if not quoted:
            end = start + len(text[start:end].rstrip(")]"))  # these close what stands around it
        value = text[start : min(end, start + 200)]
        if re.search(_REFERENCE, value) or (
            not quoted and (re.search(_CODE, value) or re.fullmatch(_TYPE_NAME, value))
        ):
            continue
        if word in _PASSWORD_NAMES:
            if is_password(value, quoted) and not _has_other_meaning(match):
                yield SecretSpan(start, end, "a password")
        elif is_random_token(value) and not _is_identifier(match, value):
            yield SecretSpan(start, end, "a credential")


def _generated(text: str, lowered: str) -> Iterator[SecretSpan]:
    """Generated passwords. Their marks can end them early or make them pass for code, so the other rules miss them."""
    for word, match in _named(lowered, _WHOLE_VALUE):
        start, end = match.span(match.lastgroup or 0)
        value = text[start:end]
        if word in _PASSWORD_NAMES:
            if looks_generated(value) and not _has_other_meaning(match):
                yield SecretSpan(start, end, "a password")
        elif len(value) >= 16 and re.search("[!@#$^&*]", value) and looks_generated(value):  # no cursor has these
            yield SecretSpan(start, end, "a credential")


def _has_other_meaning(match: re.Match[str]) -> bool:
    return bool(re.search(_OTHER_MEANING, match.string[max(match.start() - 10, 0) : match.start() + 5]))


def _with_their_tails(text: str, findings: Iterable[SecretSpan]) -> Iterator[SecretSpan]:
    """Each finding, and a longer one where a password may go on past a mark such as `;` that usually ends a value."""
    for finding in findings:
        yield finding
        if finding.kind == "a password" and (tail := compiled("", _TAIL).match(text, finding.end)):
            yield finding._replace(end=finding.end + len(tail[0].rstrip(")]")))


def _is_identifier(match: re.Match[str], value: str) -> bool:
    before = match.string[max(match.start() - 24, 0) : match.start()]
    if re.search(r"::\w*\Z", before):  # the name of a type, as in AWS::IAM::AccessKey
        return True
    return match[0].startswith("token") and bool(re.fullmatch(UUID, value) or re.search(_HARMLESS_TOKEN, before))


def _headers(text: str, lowered: str) -> Iterator[SecretSpan]:
    if "authorization" in lowered:
        for match in compiled("authorization", _AUTHORIZATION).finditer(lowered):
            if is_random_token(text[match.start(1) : match.end(1)][:200]):
                yield SecretSpan(*match.span(1), "a credential")


# Names and forms that say less, so that the value has to look random.

_LINKS = (
    r"""["'`]?\]?\*{0,2}[ \t]{0,40}+(?::=|=>|[:=])(?:\*\*)?[ \t]{0,40}+(?:\[(?=["']))?""",  # also **Password:**
    r"""(?:: ?[\w&'\[\].<>|? ]{1,30}+| string ?)= ?(?=["'`])""",  # with a type
    r"""["'], ?(?:default ?= ?)?(?=["'])""",  # getenv("NAME", "value")
    r"""["']?[\])]? ?(?:\|\||\?\?|or) ?(?=["'`])""",  # env.NAME || "value"
    r"""["']?,?\r?\n[ \t+-]{0,40}+"?value"?: {1,8}""",  # Kubernetes
    r"""["']?: ?(?:[|>][+-]?)?\r?\n[+-]?[ \t]{1,40}+(?=\S{9,400}+(?<![:,])\r?(?:\n|\Z))""",  # on the next line
    r" (?:is|was|to)(?: now)?:? ",  # in a sentence
    r"(?P<space> {1,8})",
)
_LOOSE_VALUE = r"""(?P<quote>["'`])?(?P<value>[^\s"'`,;&<\\)]{9,}+)"""
_AFTER_THE_WORD = rf"(?P<tail>[\w-]{{0,24}}+)(?:{'|'.join(_LINKS)}){_LOOSE_VALUE}"
_NEXT_IN_LIST = rf"""["']?, ?{_LOOSE_VALUE}"""
_TAKES_A_SPACE = r"(?:\b(?:ENV|ARG|setenv) +\w+|(?<![\w-])--[\w-]+) +\Z|(?i:\bpassword) '\Z"
_STAGE = r"(?:dev|development|stage|staging|prod|production|live|test|qa|uat|local|ci|old|new|backup|\d+)"
_SERVICE = (
    r"(?:openai|anthropic|claude|gemini|google|azure|aws|mistral|cohere|deepseek|groq|xai|zai|moonshot|openrouter"
    r"|stripe|twilio|sendgrid|mailgun|datadog|algolia|jwt|hmac|license)"
)
_PASSWORD_WORDS = rf"(?:pass(?:words?|wd|phrase)|pwd|(?<= )pass)(?: {_STAGE})*\Z"
_TOKEN_WORDS = rf"(?:secret|token|(?:\b{_SERVICE}|{'|'.join(_KEY_KINDS)}) ?keys?)(?: {_STAGE})*\Z"
_ANY_KEY = rf"\w (?:key|tokens|secrets)(?: {_STAGE})*\Z"
_KEY_FOR = r"(?:api ?key|secret key|(?:access|auth|api) token) (?!(?:id|hash|name|prefix|arn|sid|digest)\Z)[a-z]+\Z"
_NOT_A_SECRET = (
    r"\b(?:cache|pub|public|publishable|site|primary|foreign|sort|partition|row|hash|unique|lookup|object|storage"
    r"|s 3|idempotency|dedup|lock|routing|gpg|pgp|host|verify|page|next|continuation|sync|request|change|update)"
    r" (?:key|tok)"
    r"|client token|(?:first|second|last|next|render) pass\b"
)
_CURL_LOGIN = r"""(?:u ?|-user[ =])["']?[^\s:"']{0,64}+:([^\s"'`\\]{8,}+)"""


def _loosely_named(text: str, lowered: str) -> Iterator[SecretSpan]:
    for word in ("pass", "pwd", "secret", "token", "key"):
        at = lowered.find(word)
        while at >= 0:
            done = at + len(word)
            if match := compiled("", _AFTER_THE_WORD).match(lowered, done):
                found = list(_named_values(text, match))
                yield from found
                done = found[-1].end if found else match.end()
            at = lowered.find(word, done)


def _named_values(text: str, match: re.Match[str]) -> Iterator[SecretSpan]:
    start, end = match.span("value")
    if not match["quote"]:
        end = start + len(text[start:end].rstrip("."))  # the end of a sentence
    value = text[start : min(end, start + 200)]
    if not _is_random_literal(value, quoted=bool(match["quote"])):
        return
    if match["space"] and not re.search(_TAKES_A_SPACE, text[max(start - 80, 0) : start].removesuffix('"')):
        return
    name_end = match.end("tail")
    if kind := _kind_named(text[max(name_end - 60, 0) : name_end], value):
        yield SecretSpan(start, end, kind)
        while more := compiled("", _NEXT_IN_LIST).match(text, end):
            if "=" in more["value"].rstrip("=") or not is_random_token(more["value"][:200]):
                break
            start, end = more.span("value")
            yield SecretSpan(start, end, kind)


def _is_random_literal(value: str, *, quoted: bool) -> bool:
    if not (looks_random(value) and value.isascii() and looks_random(re.sub(TECHNICAL_TERM, " ", value))):
        return False
    if not quoted and (re.search(_CODE, value) or re.fullmatch(_TYPE_NAME, value)):
        return False
    return not (re.search(_REFERENCE, value) or re.search(UUID, value) or is_stock_password(value))


def _kind_named(before: str, value: str) -> str | None:
    """The kind of credential that a random value is, by the name at the end of `before`; None if it is none."""
    name = re.split(r"[^\w -]", before)[-1]
    words = " ".join(runs(name)).lower()
    if re.search(_NOT_A_SECRET, words) or before.endswith("::" + name):
        return None
    if re.search(_PASSWORD_WORDS, words) and not name.endswith((" pass", "OLDPWD")):
        return "a password"
    if not is_random_token(value):
        return None
    is_variable = re.search(r"[A-Z0-9]_[A-Z0-9_]+\Z", name) and re.search(_ANY_KEY, words)
    may_be_a_hash = re.fullmatch(r"[0-9a-fA-F]+", value)
    if re.search(_TOKEN_WORDS, words) or ((is_variable or re.search(_KEY_FOR, words)) and not may_be_a_hash):
        return "a credential"
    return None


def _curl_logins(text: str) -> Iterator[SecretSpan]:
    if "curl " in text:
        for match in compiled(" -", _CURL_LOGIN).finditer(text):
            if _is_random_literal(match[1][:200], quoted=True):
                yield SecretSpan(*match.span(1), "a password")
