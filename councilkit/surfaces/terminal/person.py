"""What only a person at the keyboard is asked: answers to a packet's questions, and a relay seat's reply."""

import os
import shlex
import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from councilkit.debate.forms import VERDICTS
from councilkit.decisions.decisions import Decisions
from councilkit.engine.relay import Waiting, WaitingSeat
from councilkit.model.request import Request
from councilkit.model.seat import RELAY
from councilkit.packets.handover import open_questions
from councilkit.secrets.guard import Guard
from councilkit.support.errors import BadInput
from councilkit.support.files import read_text, write_atomically
from councilkit.support.programs import child_environment
from councilkit.support.text import one_line
from councilkit.surfaces.terminal.output import err

_CUT = "------ Write above this line. What is below it is your prompt, and is not sent. ------"


def _person_is_here(args: Namespace) -> bool:
    return not args.json and all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def _ask(question: str) -> str:
    print(f"{one_line(question)} ", end="", file=sys.stderr, flush=True)
    if not (line := sys.stdin.readline()):
        raise EOFError
    return line.strip()


def with_answers(request: Request, args: Namespace) -> Request:
    """Asks the open questions of the packet that is continued, unless they were answered with flags."""
    if request.continues is None or request.answers or request.resumes or not _person_is_here(args):
        return request
    from councilkit.engine.continuing import open_proposed  # a plain run starts sooner without it

    questions = open_questions(open_proposed(Decisions(request.cwd), str(request.continues)))
    answers = []
    try:
        for number, question in enumerate(questions or ["What should the council know?"], 1):
            err(f"\n{number}. {question}")
            if answer := _ask("Your answer (Enter skips it):"):
                answers.append(f"{number}: {answer}" if questions else answer)
    except EOFError:
        err("")
    flags = [f"--answer={answer}" for answer in answers]
    return replace(request, answers=answers, command=[*request.command, *flags])


def answers_seats(waiting: Waiting, guard: Guard, args: Namespace) -> bool:
    """Offers each seat that is not declared to be a model's. True if no other reply is needed."""
    seats = [seat for seat in waiting.waiting if seat.seat.model.maker == RELAY] if _person_is_here(args) else []
    try:
        answered = [seat for seat in seats if _answer(seat, guard)]
    except EOFError:
        return False
    return len(answered) == len(waiting.waiting)


def _answer(seat: WaitingSeat, guard: Guard) -> bool:
    if _ask(f"Answer as the {seat.role}, in the {seat.phase}, now? [y/N]").lower() not in ("y", "yes"):
        return False
    draft = seat.reply.with_suffix(".draft.md")
    if _ask("Read the brief and write your view in an editor? [Y/n]").lower() in ("n", "no"):
        err(f"The brief is in {seat.prompt}")
        view = _ask("Your view, in a line:")
    else:
        view = _edited(draft, seat)
    while True:
        try:
            seat.answer("\n".join([view, "", *_choices(seat, view)]), guard, from_person=True)
            return True
        except BadInput as error:
            if _ask(f"{error.cause} Try again? [Y/n]").lower() in ("n", "no"):
                return False
            if not _needs_choices(seat, view):
                view = _edited(draft, seat)


def _edited(draft: Path, seat: WaitingSeat) -> str:
    """Open the draft in the user's editor, and return what they wrote. It stays until the run ends."""
    if not draft.exists():
        write_atomically(draft, f"{seat.earlier_reply}\n\n{_CUT}\n\n{seat.text}", replace=True)
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    try:
        subprocess.run([*shlex.split(editor, posix=os.name != "nt"), draft], env=child_environment(), check=False)
    except (OSError, ValueError):
        _ask(f"{editor} could not be started. Write in {draft}, then press Enter.")
    return read_text(draft).partition(_CUT)[0].strip()


def _needs_choices(seat: WaitingSeat, view: str) -> bool:
    """Whether the seat must vote, rank or decide, and the person's own text does not."""
    has_chosen = any(line.lower().startswith(("vote:", "ranking:", "decision:")) for line in view.split("\n"))
    return seat.asked.form in ("ballot", "ranking", *VERDICTS) and not has_chosen


def _choices(seat: WaitingSeat, view: str) -> Iterator[str]:
    """Asks for what the view lacks, and gives the lines that end the reply."""
    form, brief = seat.asked.form, seat.brief
    if not _needs_choices(seat, view):
        return
    for number, option in enumerate(brief.options, 1):
        err(f"  {number}. {option}")
    numbered = {str(number): option for number, option in enumerate(brief.options, 1)} | {o: o for o in brief.options}

    def chosen(question: str) -> str:
        return " > ".join(numbered.get(name.strip(), name.strip()) for name in _ask(question).split(">"))

    if form in VERDICTS:
        yield f"Decision: {chosen('Your decision:')}"
        yield f"Summary: {_ask('Its main reason, in a sentence:')}"
        yield f"Next step: {_ask('The next step:')}"
        return
    yield f"Vote: {chosen('Your vote:')}" if form == "ballot" else f"Ranking: {chosen('Your ranking, as A > B > C:')}"
    yield f"Objection: {_ask('Your objection, if the decision goes against you:')}"
    for option in brief.options if brief.criteria else ():
        yield f"Score {option}: " + _ask(f"Score {option} from 1 to 5 for {', '.join(brief.criteria)}:")
