"""A continued packet has one list of findings above its appendix."""

from provider import ballot
from sample import QUEUE, edit

THEIRS = "## Findings\n\nOur load test found nothing.\n\n"


def finds(message):
    return ballot(findings=[{"file": "jobs.py", "line": 1, "severity": "high", "message": message}])


def test_the_earlier_findings_go_to_the_appendix_and_a_persons_stay(council, provider):
    council.write("jobs.py", "LIMIT = 1\n")
    council.commit()
    council.write("jobs.py", "LIMIT = 0\n")
    provider.on(finds("Nothing is served."), role="skeptic")
    council.debate("--git-ref", "uncommitted", "--slug", "queue")
    edit(council.cwd / QUEUE, "## Dissents", f"{THEIRS}## Dissents")
    provider.reset()
    provider.on(finds("It divides by zero."), role="skeptic")
    result = council("continue", "queue", "--answer", "Zero is meant.", *council.gateway, "--yes")

    assert result.code == 0, result.err
    above, appendix = (council.cwd / QUEUE).read_text().split("\n## Appendix")
    assert above.count("| Severity |") == 1 and "It divides by zero." in above and "Our load test" in above
    assert "Nothing is served." not in above and "#### Findings" in appendix
