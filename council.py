#!/usr/bin/env python3
# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "anthropic>=2.25,<3",
#   "ast-grep-py>=0.51,<1",
#   "beautifulsoup4>=4.13",
#   "chardet>=7.7,<8",
#   "filelock>=3.20",
#   "google-re2>=1.1",
#   "httpx2[socks]>=2.18,<3",
#   "jinja2>=3.1.6",
#   "json-repair>=0.64,<1",
#   "lxml>=5",
#   "markdown-it-py>=3",
#   "markdownify>=1.1,<2",
#   "openpyxl>=3.1",
#   "pathspec>=1",
#   "platformdirs>=4",
#   "pydantic>=2.9",
#   "pypdf[crypto]>=6",
#   "python-docx>=1.1",
#   "python-dotenv>=1",
#   "pyyaml>=6",
#   "rich>=13.9",
#   "ruamel.yaml>=0.18",
#   "xlfmt==0.1.0",
# ]
# ///
"""Have models of several families argue a decision, and write a packet that a team can commit.

Imports are inside the functions: `--help` stays quick, and a Python without our packages gets advice, not a traceback.
"""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from argparse import Namespace


def convene(args: "Namespace") -> int:
    """Flags -> brief -> plan -> confirm -> debate -> packet."""
    from dataclasses import replace

    from councilkit.engine.engine import Engine
    from councilkit.engine.relay import Waiting
    from councilkit.support.errors import DEGRADED
    from councilkit.surfaces import wording
    from councilkit.surfaces.terminal import person, report, run_flags
    from councilkit.surfaces.terminal.resuming import resumed_request

    engine = Engine(wording.flag)
    request = resumed_request(args) if args.command == "resume" else run_flags.to_request(args, Path.cwd())
    request = person.with_answers(request, args)
    review = None
    if request.review_base is not None:
        from councilkit.engine.reviewing import under_review
        from councilkit.surfaces.terminal.review import ReviewReport

        review = ReviewReport(under_review(request.cwd, request.review_base), request.fail_on, args)
        if not review.needs_seats:
            review.show(None)
            return review.exit_code(None)
    while True:  # once, unless a person at this terminal answers the relay seats
        planned = engine.plan(request, dry_run=args.dry_run)  # the brief, the keys, the seats

        report.show_plan(planned, args)
        if planned.refusal:
            raise planned.refusal
        if args.dry_run:
            return 0
        if not (args.yes or planned.confirmed):
            report.confirm([planned])

        try:
            record = report.hold(engine, planned, args, review.show if review else None)  # debate, packet, result
        except Waiting as waiting:
            if not person.answers_seats(waiting, planned.guard, args):
                report.show_waiting(waiting, args)
                return waiting.exit_code
            request = replace(request, resumes=waiting.run, fresh=False)
        else:
            return review.exit_code(record) if review else DEGRADED if record.degraded else 0


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036  (the system's python3 may be older)
        print("council needs Python 3.11 or newer. `uv run council.py` fetches one.", file=sys.stderr)
        return 2

    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):  # on every edit, so before all the rest
        from councilkit.surfaces.agents.hook import hook

        return hook()

    from councilkit.support import install, shutdown
    from councilkit.surfaces.terminal import commands, flags, output

    def work() -> int:
        if "_ARGCOMPLETE" in os.environ:  # a shell is asking how a word might end
            install.require("completion", "Completion")
            from councilkit.surfaces.terminal.completion import complete

            complete()
        args = flags.parse(sys.argv[1:])
        install.require("", "council")
        commands.read_env_files(args)
        has_handler = args.command and commands.COMMANDS[args.command].handler
        return commands.run(args) if has_handler else convene(args)

    return shutdown.without_waiting(output.exit_code(work))


if __name__ == "__main__":
    sys.exit(main())
