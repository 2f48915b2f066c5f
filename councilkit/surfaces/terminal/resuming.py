"""The request that `council resume` goes on with."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from councilkit.engine import history
from councilkit.model.request import Request
from councilkit.surfaces.terminal import flags, run_flags


def resumed_request(args: Namespace) -> Request:
    """The run's own request, or else the one that its command line makes, with the flags that are given now."""
    try:
        request = history.saved_request(args.run)
    except history.NotKept:
        run = history.find(args.run)
        if not run.finish_with or run.finish_needs:
            raise
        words = run.command[1 if run.command[0] == "council" else 2 :]
        request = replace(run_flags.to_request(flags.parse(words), Path(run.cwd)), resumes=run.id)
    given = run_flags.given_options(args)
    given["assign"] = {**request.assign, **given.get("assign", {})}
    return replace(request, **given)
