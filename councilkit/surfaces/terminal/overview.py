"""`council -h`: one screen for a first run. `--help` has every flag."""

from argparse import Action, ArgumentParser
from typing import Any

OVERVIEW = """\
Models of several families argue a decision and write a packet that you commit.
Later changes are then held to what was decided. The cost is shown first.

examples:
  council "Postgres or Redis for a job queue?"
  council --goal "Halve on-call pages" --topic "Move the queue?" --explore
  council check --base main

a first run:
  --goal TEXT             what the decision is meant to achieve
  --topic TEXT            the question to decide
  --option TEXT           a choice to vote on; repeat it for each
  --context-files PATH    files, file:10-80, folders or globs, as evidence
  --explore               let the seats ask for any file in the repository
  --tier TIER             cheap, standard, expensive, local, or relay (no key)
  --max-cost USD          the ceiling (default 5)
  --dry-run               show the plan and its cost, and call nothing
  --yes, -y               do not ask before spending

decide:
  ask                     a question in, the answer on standard output
  continue                answer a packet's open questions, and decide again
  resume, history         finish a run that stopped; list your runs
  accept, reject, object  record what a person decides
  list, show              read the packets

uphold:
  for                     the decisions that govern these paths
  check                   hold the code, or a change, to decisions and rules
  hook                    hold a coding agent to them; init --agents sets it up
  rules                   draft the rules of a packet or an ADR
  review                  ask models whether a change breaks a decision

set up:
  init, doctor            which models this machine reaches, and what it lacks
  config, key             your settings and keys
  models, roles, eval     who can sit, and how well they do
  serve, mcp, completion  the web console, the server for agents, the shell

`council --help` lists every flag, and `council COMMAND --help` a command's."""


class ShowOverview(Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        print(OVERVIEW)
        parser.exit()
