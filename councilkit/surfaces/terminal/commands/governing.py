"""`for`: the decisions that govern some paths. It needs no key or network, and loads little, for speed."""

from argparse import Namespace
from pathlib import Path

from councilkit.decisions.decisions import Decisions
from councilkit.decisions.governing import governing
from councilkit.support.errors import BadInput
from councilkit.support.text import one_line
from councilkit.surfaces.terminal.output import err, out, out_json


def decisions_for(args: Namespace) -> None:
    answer = governing(Decisions(Path.cwd()).library, args.paths)
    for problem in (*answer.unread, *(note.message for note in answer.unseen)):
        err(f"council: {one_line(problem)}")
    if args.json:
        out_json(answer.to_json())
    elif answer.found:
        lines = []
        for one, paths in answer.found:
            about = [one.title, one.decision and f"Decision: {one.decision}", f"Governs: {', '.join(paths)}"]
            for key, names in answer.amendments.links(one.path).items():
                about.append(f"{key.replace('_', ' ').capitalize()}: {', '.join(names)}")
            about += [f"- {line}" for line in one.directives]
            lines.append("\n  ".join(one_line(line, 300) for line in (one.path, *about) if line))
        out("\n".join(lines))
    elif not answer.untraceable:
        read = " that could be read" if answer.unread else ""
        err(f"No accepted decision{read} governs {'this path' if len(args.paths) == 1 else 'these paths'}.")
    for unsure in answer.untraceable[:1]:
        raise BadInput(one_line(f"{unsure.packet} may govern more. {unsure.message}"))
