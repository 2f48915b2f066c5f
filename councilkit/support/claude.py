"""How the `claude` command is run, by its seat and by the check of its login alike."""

from collections.abc import Collection

from councilkit.support.programs import child_environment

WITHOUT_SETTINGS = ("--safe-mode", "--restricted")  # so a login that rests on the user's settings is none
# Each outranks the login, and would send the brief to a cloud, and a bill, that the plan does not show.
_CLOUDS = ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD", "GATEWAY")


def claude_environment(withheld: Collection[str]) -> dict[str, str]:
    switches = [f"CLAUDE_CODE_USE_{cloud}" for cloud in _CLOUDS]
    return child_environment([*withheld, *switches], keep=("CLAUDE_CODE_OAUTH",))
