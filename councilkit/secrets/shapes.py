"""What a credential looks like in text.

Every pattern begins with a literal and either fails within a fixed distance or consumes what it read. That keeps
the time linear, and lets a plain substring test pass over most rules without compiling them. None is compiled at
import, which every command would pay for.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple


class Finding(NamedTuple):
    """Where a credential is. It never holds the value."""

    start: int
    end: int
    kind: str


def find_credentials(text: str) -> Iterator[Finding]:
    yield from _vendor_tokens(text)
    yield from _private_keys(text)
    yield from _url_passwords(text)
    yield from _with_their_tails(text, _curl_logins(text))
    lowered = text.lower() if text.isascii() else text.encode(errors="replace").lower().decode()  # same offsets
    yield from _with_their_tails(text, _loosely_named(text, lowered))
    if ":" in text or "=" in text or ">" in text:
        yield from _with_their_tails(text, _assignments(text, lowered, _VALUE))
        if "&" in text:  # it may end a value or be part of one, and either reading can hide what the other finds
            yield from _with_their_tails(text, _assignments(text, lowered, _VALUE_WITH_AMPERSANDS))
        yield from _generated(text, lowered)
        yield from _headers(text, lowered)


def _runs(text: str) -> list[str]:
    """Its words, capitals and numbers: `getHTTP2` has three."""
    return re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", text)


def looks_random(value: str) -> bool:
    """Words joined by punctuation or in camel case are a name; a credential keeps changing its kind of character."""
    for part in re.findall(r"[A-Za-z0-9+]{8,}", value):
        runs = _runs(part)
        in_words = sum(len(run) for run in runs if len(run) >= 4 and run[-1].islower())
        if (len(runs) >= 4 and in_words < 0.6 * len(part)) or sum(map(str.isdigit, runs)) >= 3:
            return True
    return False


# A pattern, a hash, a template, a call, a path or a query: these too have many marks and few words.
_NOT_GENERATED = (
    r"a-z|A-Z|0-9|\(\?[=:]|://|^\$\w{1,8}\$.*\$|^sha\d+[-:]|^ENC[\[(]|^\$[{(].*[})]$|\{\{.*\}\}|^<.*>$"
    r"|^[\w.$]+(?:\(.*\)|\[.*\])[,;]?$|^[.~]*/\w+/|&\w{2,}=|&\w{2,4};|\$\{\w+\}"
)


def _looks_generated(value: str) -> bool:
    """As a password manager or Django makes them: marks anywhere, hardly a word, and both letter cases or length."""
    runs = _runs(value)
    in_words = sum(len(run) for run in runs if len(run) >= 3 and re.fullmatch(r"(?i)[a-z]*[aeiou][a-z]*", run))
    mixed = value.isascii() and (value.lower() != value != value.upper() or len(value) >= 40)
    jumbled = len(runs) >= max(5, len(value) / 3) and in_words < 0.5 * len(value)
    studded = len(runs) >= 10 and len(set(value) & set("!@#$%^&*")) >= 4
    return mixed and (jumbled or studded) and not (re.search(_NOT_GENERATED, value) or re.search(_STAND_IN, value))


@cache
def _compiled(literal: str, rest: str) -> re.Pattern[str]:
    return re.compile(re.escape(literal) + rest, re.ASCII)


# Stand-ins for a credential

_STAND_IN_WORDS = (
    "example sample placeholder changeme change_me change-me changeit changethis your dummy fake redacted replace"
    " insert todo notreal not-real not_real not-a-real xxxxx"
)
# Only as people write them: in any mixture of cases, the short ones would turn up in real keys.
_STAND_IN = (
    "|".join(form for word in _STAND_IN_WORDS.split() for form in (word, word.upper(), word.title()))
    + r"|0{8}|\*{3}|\.{3}|…"
)
_TYPED_BY_HAND = r"(?i)12345|abcde|abc123|a1b2c3|deadbeef"
_TEMPLATE = r"\$[{(]|\{\{|\{[\w.]*\}|^[<\[{].*[>\]}]$|^[<{]|^\$[\w:]+$|^%\w+%$|%[(s]|#\{|^ENC[\[(]"


def _is_stand_in(value: str) -> bool:
    return bool(re.search(_STAND_IN, value) or re.search(_TEMPLATE, value))


# Tokens that their vendor marks with a prefix

_VENDORS = (
    ("an API key", "sk-", r"[\w-]{20,}"),  # Anthropic, OpenAI, OpenRouter, DeepSeek, Moonshot
    ("a Stripe key", "sk_live_", r"[A-Za-z0-9]{16,}"),
    ("a Stripe key", "rk_live_", r"[A-Za-z0-9]{16,}"),
    ("a webhook secret", "whsec_", r"[A-Za-z0-9+/]{30,}"),
    ("a GitHub token", "gh", r"[pousr]_[A-Za-z0-9]{30,}"),
    ("a GitHub token", "github_pat_", r"\w{30,}"),
    ("a GitLab token", "glpat-", r"[\w-]{20,}(?:\.\w+)*"),
    ("a Groq key", "gsk_", r"[A-Za-z0-9]{30,}"),
    ("an xAI key", "xai-", r"[A-Za-z0-9]{30,}"),
    ("a Perplexity key", "pplx-", r"[A-Za-z0-9]{40,}"),
    ("a Replicate token", "r8_", r"[A-Za-z0-9]{35,}"),
    ("a Hugging Face token", "hf_", r"[A-Za-z0-9]{30,}"),
    ("an NVIDIA key", "nvapi-", r"[\w-]{30,}"),
    ("a Tavily key", "tvly-", r"[\w-]{24,}"),
    ("a Slack token", "xox", r"[abceprs]-[0-9][A-Za-z0-9-]{15,}"),
    ("a Slack token", "xapp-", r"[0-9][A-Za-z0-9-]{15,}"),
    ("a Slack webhook", "hooks.slack.com/services/", r"T\w+/B\w+/\w{20,}"),
    ("a Discord webhook", "discord.com/api/webhooks/", r"\d+/[\w-]{60,}"),
    ("an AWS key", "AKIA", r"[A-Z0-9]{16}(?![\w+])"),
    ("an AWS key", "ASIA", r"[A-Z0-9]{16}(?![\w+])"),
    ("a Google key", "AIza", r"[\w-]{35}(?![\w+])"),
    ("a Google client secret", "GOCSPX-", r"[\w-]{24,}"),
    ("a Google access token", "ya29.", r"[\w.-]{50,}"),
    ("a DigitalOcean token", "dop_v1_", r"[0-9a-f]{64}"),
    ("a Databricks token", "dapi", r"[0-9a-f]{32}\b"),
    ("a Docker token", "dckr_pat_", r"[\w-]{24,}"),
    ("a Shopify token", "shpat_", r"[0-9a-f]{32}"),
    ("an Atlassian token", "ATATT3", r"[\w=-]{100,}"),
    ("a Vault token", "hvs.", r"[A-Z0-9][\w-]{23,}"),
    ("an npm token", "npm_", r"[A-Za-z0-9]{36,}"),
    ("a PyPI token", "pypi-AgE", r"[\w-]{50,}"),
    ("a SendGrid key", "SG.", r"[\w-]{20,}+\.[\w-]{30,}"),
    ("a 1Password token", "ops_eyJ", r"[\w=-]{40,}"),
    ("an age key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{50,}"),
    ("a signed web token", "eyJ", r"(?:(?!eyJ)[\w-]){10,}+\.eyJ[\w-]{10,}+\.[\w-]{20,}"),
)
# A letter in front makes the prefix part of a word, unless it ends an escape: \n, %20 or a terminal's colour.
_STARTS_A_WORD = r"(?:^|[^A-Za-z0-9+]|\\[nrt]|%[0-9A-F]{2}|[\[;]\d*m|(?:^|\s)\+)\Z"
_SURE_SK = ("sk-ant-api", "sk-ant-oat", "sk-ant-admin", "sk-proj-", "sk-or-v1-")
_TUTORIAL_JWT = ".eyJzdWIiOiIxMjM0NTY3ODkw"  # {"sub":"1234567890"


def _vendor_tokens(text: str) -> Iterator[Finding]:
    for kind, prefix, rest in _VENDORS:
        if prefix not in text:
            continue
        for match in _compiled(prefix, rest).finditer(text):
            before = text[max(match.start() - 6, 0) : match.start()]
            if re.search(_STARTS_A_WORD, before) and _is_real_token(match[0][:200]):
                yield Finding(*match.span(), kind)


def _is_real_token(token: str) -> bool:
    if re.search(_STAND_IN, token[:60]) or _TUTORIAL_JWT in token:
        return False
    if token.startswith("sk-") and not token.startswith(_SURE_SK):  # it also begins ordinary hyphenated names
        return looks_random(token) and not re.search(_TYPED_BY_HAND, token)
    return True


# Private keys. The lines may be quoted, indented, commented out, in a diff, or in JSON with the breaks escaped.

_KEY_LABEL = r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_GAP = r"""(?:[\s>#*"',;-]|\\+[nr]|\\(?=\n)|(?<=[\s"'])(?:\+|//)(?=\s))"""
_KEY_HEADER = r"\+?(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,100}+"
_KEY_LINE = r"(?:[A-Za-z0-9+/=]|\\{1,2}/){16,}+"
_KEY_END = rf"""[\w+/=\s>#*"',\\-]{{0,80}}?-----END {_KEY_LABEL}"""
_KEY_BODY = rf"(?:{_GAP}{{0,80}}+{_KEY_HEADER}){{0,4}}+(?:{_GAP}{{0,80}}+{_KEY_LINE})++"
_PRIVATE_KEY = rf"{_KEY_LABEL}{_KEY_BODY}(?:{_GAP}{{0,80}}{_KEY_END})?"


def _private_keys(text: str) -> Iterator[Finding]:
    if "PRIVATE KEY" in text:
        for match in _compiled("-----BEGIN ", _PRIVATE_KEY).finditer(text):
            if not re.search(_STAND_IN, match[0][:100]):
                yield Finding(*match.span(), "a private key")


# Passwords in addresses

_URL_LOGIN = r"""([^\s:/@"']{0,64}+):([^\s/@"'`]{6,200}+)@[\w\[]"""
_UNESCAPED_LOGIN = r"""[\w.-]{0,64}+:(?!\d+[/,?#])([^\s"'`\\]{10,64})@[\w\[]"""  # with an @ or a / in the password
_STOCK_PASSWORD = (
    r"(?i)(?:a|my|db|test|some|the|super|top|user|admin|root|proxy"
    r"|wrong|bad|invalid|incorrect|valid|new|old|other)?[_-]?"
    r"(?:p[a@4]ss(?:w[o0]r?d)?|s[e3]cr[e3]t|token|postgres|admin|test(?:ing)?|hunter2|tiger)[_-]?(?:1|2|123|1234)?!?"
)
_NAME_OF_A_VALUE = r"[A-Z_]+|[a-z]+(?:[_-][a-z]+)*[_-](?:password|token|secret|key|basic)"


def _is_stock_password(password: str) -> bool:
    return bool(
        _is_stand_in(password)
        or re.fullmatch(_STOCK_PASSWORD, password)
        or re.fullmatch(_NAME_OF_A_VALUE, password)
        or re.search(_TYPED_BY_HAND, password)
    )


def _url_passwords(text: str) -> Iterator[Finding]:
    if "@" in text:
        for match in _compiled("://", _URL_LOGIN).finditer(text):
            user, password = match[1], re.sub("%[0-9A-Fa-f]{2}", "", match[2])
            is_port = re.match(r"\d+[,?#]", password)  # host:5432,user:pw@other
            if (
                len(password) >= 6
                and password.lower() != user.lower()
                and not (is_port or _is_stock_password(password))
            ):
                yield Finding(*match.span(2), "a password in an address")
        for match in _compiled("://", _UNESCAPED_LOGIN).finditer(text):
            if _looks_generated(match[1]):
                yield Finding(*match.span(1), "a password in an address")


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
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# Digits that belong to the name of a type or an algorithm, or to a rule such as "8-character".
_TECHNICAL_TERM = (
    r"(?i)(?:u?int|float|utf|base|sha|aes|md)-?(?:128|224|256|384|512|16|32|64|[158])(?!\d)|argon2|pbkdf2|oauth2"
    r"|^\d{1,3}(?:-\d{1,3})?\+?-?(?:char|digit|letter|byte|bit|word|day)"
)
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
            for match in _compiled(word, rest + _ASSIGNED + value_form).finditer(lowered):
                yield word, match


def _assignments(text: str, lowered: str, value_form: str) -> Iterator[Finding]:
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
            if _is_password(value, quoted) and not _has_other_meaning(match):
                yield Finding(start, end, "a password")
        elif _is_random_token(value) and not _is_identifier(match, value):
            yield Finding(start, end, "a credential")


def _generated(text: str, lowered: str) -> Iterator[Finding]:
    """Their marks can make them pass for code or a template, or end them early, so they get a look of their own."""
    for word, match in _named(lowered, _WHOLE_VALUE):
        start, end = match.span(match.lastgroup or 0)
        value = text[start:end]
        if word in _PASSWORD_NAMES:
            if _looks_generated(value) and not _has_other_meaning(match):
                yield Finding(start, end, "a password")
        elif len(value) >= 16 and re.search("[!@#$^&*]", value) and _looks_generated(value):  # no cursor has these
            yield Finding(start, end, "a credential")


def _has_other_meaning(match: re.Match[str]) -> bool:
    return bool(re.search(_OTHER_MEANING, match.string[max(match.start() - 10, 0) : match.start() + 5]))


def _with_their_tails(text: str, findings: Iterable[Finding]) -> Iterator[Finding]:
    """A password may hold such a mark. Which reading is right cannot be told, so both are found."""
    for finding in findings:
        yield finding
        if finding.kind == "a password" and (tail := _compiled("", _TAIL).match(text, finding.end)):
            yield finding._replace(end=finding.end + len(tail[0].rstrip(")]")))


def _is_password(value: str, quoted: bool) -> bool:
    """One that is only words cannot be told from a label, nor a bare name with underscores from a variable."""
    rest = re.sub(_TECHNICAL_TERM, " ", value)
    mixed = re.search(r"[A-Za-z]", value) and re.search(r"[0-9]", rest) and (quoted or "_" not in value)
    return bool(mixed or looks_random(rest)) and value.isascii() and not _is_stock_password(value)


def _is_random_token(value: str) -> bool:
    if len(value) < 16 or not value.isascii() or not (looks_random(value) or re.fullmatch(_UUID, value)):
        return False
    return not (_is_stand_in(value) or re.search(_TYPED_BY_HAND, value) or _TUTORIAL_JWT in value)


def _is_identifier(match: re.Match[str], value: str) -> bool:
    before = match.string[max(match.start() - 24, 0) : match.start()]
    if re.search(r"::\w*\Z", before):  # the name of a type, as in AWS::IAM::AccessKey
        return True
    return match[0].startswith("token") and bool(re.fullmatch(_UUID, value) or re.search(_HARMLESS_TOKEN, before))


def _headers(text: str, lowered: str) -> Iterator[Finding]:
    if "authorization" in lowered:
        for match in _compiled("authorization", _AUTHORIZATION).finditer(lowered):
            if _is_random_token(text[match.start(1) : match.end(1)][:200]):
                yield Finding(*match.span(1), "a credential")


# Names and forms that say less, so that the value has to look random.

_LINKS = (
    r"""["'`]?\]?\*{0,2}[ \t]{0,40}+(?::=|=>|[:=])(?:\*\*)?[ \t]{0,40}+(?:\[(?=["']))?""",  # also **Password:**
    r"""(?:: ?[\w&'\[\].<>|? ]{1,30}+| string ?)= ?(?=["'`])""",  # with a type
    r"""["'], ?(?:default ?= ?)?(?=["'])""",  # getenv("NAME", "value")
    r"""["']?[\])]? ?(?:\|\||\?\?|or) ?(?=["'`])""",  # env.NAME || "value"
    r"""["']?,?\r?\n[ \t+-]{0,40}+"?value"?: {1,8}""",  # Kubernetes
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
_NOT_A_SECRET = (
    r"\b(?:cache|pub|public|publishable|site|primary|foreign|sort|partition|row|hash|unique|lookup|object|storage"
    r"|s 3|idempotency|dedup|lock|routing|gpg|pgp|host|verify|page|next|continuation|sync|request|change|update)"
    r" (?:key|tok)"
    r"|client token|(?:first|second|last|next|render) pass\b"
)
_CURL_LOGIN = r"""(?:u ?|-user[ =])["']?[^\s:"']{0,64}+:([^\s"'`\\]{8,}+)"""


def _loosely_named(text: str, lowered: str) -> Iterator[Finding]:
    for word in ("pass", "pwd", "secret", "token", "key"):
        at = lowered.find(word)
        while at >= 0:
            done = at + len(word)
            if match := _compiled("", _AFTER_THE_WORD).match(lowered, done):
                found = list(_named_values(text, match))
                yield from found
                done = found[-1].end if found else match.end()
            at = lowered.find(word, done)


def _named_values(text: str, match: re.Match[str]) -> Iterator[Finding]:
    start, end = match.span("value")
    value = text[start : min(end, start + 200)]
    if not _is_random_literal(value, quoted=bool(match["quote"])):
        return
    if match["space"] and not re.search(_TAKES_A_SPACE, text[max(start - 80, 0) : start].removesuffix('"')):
        return
    name_end = match.end("tail")
    if kind := _kind_named(text[max(name_end - 60, 0) : name_end], value):
        yield Finding(start, end, kind)
        while more := _compiled("", _NEXT_IN_LIST).match(text, end):
            if "=" in more["value"].rstrip("=") or not _is_random_token(more["value"][:200]):
                break
            start, end = more.span("value")
            yield Finding(start, end, kind)


def _is_random_literal(value: str, *, quoted: bool) -> bool:
    if not (looks_random(value) and value.isascii() and looks_random(re.sub(_TECHNICAL_TERM, " ", value))):
        return False
    if not quoted and (re.search(_CODE, value) or re.fullmatch(_TYPE_NAME, value)):
        return False
    return not (re.search(_REFERENCE, value) or re.search(_UUID, value) or _is_stock_password(value))


def _kind_named(before: str, value: str) -> str | None:
    """What the name at the end of `before` makes of a random value."""
    name = re.split(r"[^\w -]", before)[-1]
    words = " ".join(_runs(name)).lower()
    if re.search(_NOT_A_SECRET, words) or before.endswith("::" + name):
        return None
    if re.search(_PASSWORD_WORDS, words) and not name.endswith((" pass", "OLDPWD")):
        return "a password"
    if not _is_random_token(value):
        return None
    is_variable = re.search(r"[A-Z0-9]_[A-Z0-9_]+\Z", name) and re.search(_ANY_KEY, words)
    may_be_a_hash = re.fullmatch(r"[0-9a-fA-F]+", value)
    if re.search(_TOKEN_WORDS, words) or (is_variable and not may_be_a_hash):
        return "a credential"
    return None


def _curl_logins(text: str) -> Iterator[Finding]:
    if "curl " in text:
        for match in _compiled(" -", _CURL_LOGIN).finditer(text):
            if _is_random_literal(match[1][:200], quoted=True):
                yield Finding(*match.span(1), "a password")
