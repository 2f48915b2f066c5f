"""Credentials that their own shape gives away: vendors' tokens, and private keys."""

import re
from collections.abc import Iterator

from councilkit.secrets.values import STAND_IN, TUTORIAL_JWT, TYPED_BY_HAND, SecretSpan, compiled, looks_random

_VENDORS = (
    ("an API key", "sk-", r"[\w-]{20,}"),  # Anthropic, OpenAI, OpenRouter, DeepSeek, Moonshot
    *(("an AWS key", prefix, r"[A-Z0-9]{16}\b") for prefix in ("AKIA", "ASIA", "ABIA", "ACCA")),
    ("a SendGrid key", "SG.", r"[\w-]{22}\.[\w-]{43}"),
    ("a Square secret", "sq0csp-", r"[\w-]{43}"),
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
    ("a Slack token", "xox", r"[abceoprs]-[0-9][A-Za-z0-9-]{15,}"),
    ("a Slack token", "xapp-", r"[0-9][A-Za-z0-9-]{15,}"),
    ("a Slack webhook", "hooks.slack.com/services/", r"T\w+/B\w+/\w{20,}"),
    ("a Discord webhook", "discord.com/api/webhooks/", r"\d+/[\w-]{60,}"),
    ("a Google key", "AIza", r"[\w-]{35}(?![\w+])"),
    ("a Google client secret", "GOCSPX-", r"[\w-]{24,}"),
    ("a Google access token", "ya29.", r"[\w.-]{50,}"),
    ("a DigitalOcean token", "dop_v1_", r"[0-9a-f]{64}"),
    ("a Databricks token", "dapi", r"[0-9a-f]{32}\b"),
    ("a Docker token", "dckr_pat_", r"[\w-]{24,}"),
    ("a Shopify token", "shp", r"(?:at|ss|ca|pa)_[0-9a-f]{32}"),
    ("an Atlassian token", "ATATT3", r"[\w=-]{100,}"),
    ("a Vault token", "hvs.", r"[A-Z0-9][\w-]{23,}"),
    ("an npm token", "npm_", r"[A-Za-z0-9]{36,}"),
    ("a PyPI token", "pypi-AgE", r"[\w-]{50,}"),
    ("a 1Password token", "ops_eyJ", r"[\w=-]{40,}"),
    ("an age key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{50,}"),
    ("a GitLab token", "gl", r"(?:rt|dt|ft|ptt|cbt|imt|oas|soat|agent|ffct)-[\w-]{20,}(?:\.\w+)*"),
    ("a GitLab token", "GR1348941", r"[\w-]{20,}"),
    ("a Grafana token", "glsa_", r"[A-Za-z0-9]{32}_[0-9a-fA-F]{8}"),
    ("a Grafana token", "glc_", r"[A-Za-z0-9+/=]{32,}"),
    ("a Linear key", "lin_api_", r"[A-Za-z0-9]{40}"),
    ("a Notion token", "ntn_", r"[A-Za-z0-9]{40,}"),
    ("a Postman key", "PMAK-", r"[0-9a-f]{24}-[0-9a-f]{34}"),
    ("a Doppler token", "dp.", r"(?:pt|st|ct|sa)\.(?:[\w-]{2,35}\.)?[A-Za-z0-9]{40,}"),
    ("a Pulumi token", "pul-", r"[0-9a-f]{40}"),
    ("a PlanetScale token", "pscale_", r"(?:tkn|pw|oauth)_[\w.=-]{32,}"),
    ("a Supabase key", "sb", r"(?:p_[0-9a-f]{40}|_secret_[\w-]{24,})"),
    ("a Sentry token", "sntry", r"[su]_[\w+/=]{60,}"),
    ("a New Relic key", "NRAK-", r"[A-Z0-9]{27}"),
    ("a Heroku key", "HRKU-", r"[\w-]{36,}"),
    ("a Figma token", "figd_", r"[\w-]{40,}"),
    ("a RubyGems key", "rubygems_", r"[0-9a-f]{48}"),
    ("a Tailscale key", "tskey-", r"[a-z]+-\w{8,}-\w{20,}"),
    ("a Netlify token", "nfp_", r"[A-Za-z0-9]{36}"),
    ("a CircleCI token", "CCIPAT_", r"\w{40,}"),
    ("a Sonar token", "sq", r"[apu]_[0-9a-f]{40}"),
    ("a Brevo key", "xkeysib-", r"[0-9a-f]{64}-\w{16}"),
    ("a LangSmith key", "lsv2_", r"(?:pt|sk)_[0-9a-f]{32}_[0-9a-f]{10}"),
    ("a Pinecone key", "pcsk_", r"\w{50,}"),
    ("a Mapbox token", "sk.eyJ", r"[\w-]{20,}+\.[\w-]{20,}"),
    ("an Artifactory token", "AKCp", r"[A-Za-z0-9]{60,}"),
    ("a Bedrock key", "ABSK", r"[A-Za-z0-9+/]{100,}={0,2}"),
    ("a signed web token", "eyJ", r"(?:(?!eyJ)[\w-]){10,}+\.eyJ[\w-]{10,}+\.[\w-]{20,}"),
)
# Tokens whose mark is in the middle: what must stand before it, the mark, and the rest.
_MARKED_INSIDE = (
    ("a Telegram token", r"(?<!\d)\d{8,10}", ":AA", r"[\w-]{32,34}(?![\w-])"),
    ("a Discord token", r"(?<![\w.-])[MNO][\w-]{23,25}", ".", r"[\w-]{6}\.[\w-]{27,40}+(?![\w.-]\w)"),
    ("a Mailchimp key", r"(?<![0-9a-f])[0-9a-f]{32}", "-us", r"\d{1,2}\b"),
    ("a Terraform token", r"[A-Za-z0-9]{14}", ".atlasv1.", r"[\w=-]{60,}"),
    ("an Azure client secret", r"[\w~.-]{3}[78]", "Q~", r"[\w~.-]{31,34}(?![\w~-])"),
)
# A letter in front makes the prefix part of a word, unless it ends an escape: \n, %20 or a terminal's colour.
_STARTS_A_WORD = r"(?:^|[^A-Za-z0-9+]|\\[nrt]|%[0-9A-F]{2}|[\[;]\d*m|(?:^|\s)\+)\Z"
_SURE_SK = ("sk-ant-api", "sk-ant-oat", "sk-ant-admin", "sk-proj-", "sk-or-v1-")


def vendor_tokens(text: str) -> Iterator[SecretSpan]:
    for kind, prefix, rest in _VENDORS:
        if prefix not in text:
            continue
        for match in compiled(prefix, rest).finditer(text):
            before = text[max(match.start() - 6, 0) : match.start()]
            if re.search(_STARTS_A_WORD, before) and _is_real_token(match[0][:200]):
                yield SecretSpan(*match.span(), kind)
    for kind, lead, mark, rest in _MARKED_INSIDE:
        for match in compiled(mark, rest).finditer(text) if mark in text else ():
            first = re.search(lead + r"\Z", text[max(match.start() - 40, 0) : match.start()])
            if first and _is_real_token(token := first[0] + match[0][:200]) and looks_random(token):
                yield SecretSpan(match.start() - len(first[0]), match.end(), kind)


def _is_real_token(token: str) -> bool:
    if re.search(STAND_IN, token[:60]) or TUTORIAL_JWT in token:
        return False
    if token.startswith("sk-") and not token.startswith(_SURE_SK):  # it also begins ordinary hyphenated names
        return looks_random(token) and not re.search(TYPED_BY_HAND, token)
    return True


# Private keys. The lines may be quoted, indented, commented out, in a diff, or in JSON with the breaks escaped.

_KEY_LABEL = r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_GAP = r"""(?:[\s>#*"',;-]|\\+[nr]|\\(?=\n)|(?<=[\s"'])(?:\+|//)(?=\s))"""
_KEY_HEADER = r"\+?(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,100}+"
_KEY_LINE = r"(?:[A-Za-z0-9+/=]|\\{1,2}/){16,}+"
_KEY_END = rf"""[\w+/=\s>#*"',\\-]{{0,80}}?-----END {_KEY_LABEL}"""
_KEY_BODY = rf"(?:{_GAP}{{0,80}}+{_KEY_HEADER}){{0,4}}+(?:{_GAP}{{0,80}}+{_KEY_LINE})++"
_PRIVATE_KEY = rf"{_KEY_LABEL}{_KEY_BODY}(?:{_GAP}{{0,80}}{_KEY_END})?"


def private_keys(text: str) -> Iterator[SecretSpan]:
    if "PRIVATE KEY" in text:
        for match in compiled("-----BEGIN ", _PRIVATE_KEY).finditer(text):
            if not re.search(STAND_IN, match[0][:100]):
                yield SecretSpan(*match.span(), "a private key")
