"""Claude on a company's own cloud: where it is, and whether the cloud's own sign-in is there."""

import os
import re
import warnings
from decimal import Decimal

from councilkit.planning.registry import Family
from councilkit.support.errors import BadInput
from councilkit.support.text import one_line

REGIONAL, GOVERNMENT = Decimal("1.1"), Decimal("1.2")
_ALSO_IN = {"AWS_REGION": "AWS_DEFAULT_REGION"}
_GOOGLE_HOSTS = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
SIGN_INS = {"bedrock": "AWS's credentials", "vertex": "Google's default credentials"}


def place(family: Family) -> dict[str, str]:
    """Its region, project or resource, as far as they are set. They go into a host's name, so they must be plain."""
    parts = {}
    for part, variable in family.place.items():
        value = (os.environ.get(variable) or os.environ.get(_ALSO_IN.get(variable, variable), "")).strip()
        if value and not re.fullmatch(r"[\w.:-]+" if part == "project" else r"[A-Za-z0-9-]+", value, re.ASCII):
            raise BadInput(f"{variable} must be the {part}'s name, and no more.")
        if value:
            parts[part] = value.lower()
    return parts


def unset(family: Family, *, moved: bool) -> list[str]:
    """The variables that the cloud still needs. No resource is needed once the address is given another way."""
    known = {*place(family), *(["resource"] if moved else [])}
    return [variable for part, variable in family.place.items() if part not in known]


def usual_url(family: Family) -> str:
    parts = place(family)
    if family.name == "vertex" and (host := _GOOGLE_HOSTS.get(parts.get("region", ""))):
        return f"https://{host}.googleapis.com/v1"
    return family.url.format_map(dict.fromkeys(family.place, "") | parts) if family.place else family.url


def surcharge(family: Family, model_id: str) -> Decimal | None:
    """The factor on the maker's price, where a request is kept within a region."""
    if family.name == "bedrock" and (profile := re.match(r"(?!global\.)([\w-]+)\.anthropic\.", model_id)):
        return GOVERNMENT if profile[1] == "us-gov" else REGIONAL
    return REGIONAL if family.name == "vertex" and place(family).get("region") != "global" else None


def sign_in_problem(family: Family) -> str:
    """Why the cloud's library finds no credentials, or "". Only a call shows whether they may use the model."""
    try:
        if family.name == "bedrock":
            import boto3

            login = boto3.Session().get_credentials()
            return "" if login and login.get_frozen_credentials() else "no credentials; sign in to AWS, or set a key"
        # Now, and not by several seats' threads at once, one of which could get `requests` half imported.
        import google.auth.transport.requests

        with warnings.catch_warnings(action="ignore"):  # about a quota project, which Vertex takes from the address
            google.auth.default()
    except Exception as error:  # each source of credentials fails in its own way
        return f"{one_line(str(error), 200).rstrip('.')}; {family.transport.no_login}"
    return ""
