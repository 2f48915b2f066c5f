"""The fixed choices and limits of a line-up."""

from decimal import Decimal

TIERS = ("cheap", "standard", "expensive", "gauntlet", "local", "relay")
EFFORTS = ("low", "medium", "high", "max")
BACKENDS = ("api", "gateway")
KEY_SOURCES = ("auto", "op", "env", "keyring")
DEFAULT_MEMBERS = ("skeptic", "builder", "strategist", "operator")
DEFAULT_CEILING = Decimal(5)
MAX_MEMBERS = 16
MAX_ROUNDS = 10
SEVERITIES = ("low", "medium", "high")
