"""Building prompts from the templates in `prompts/phases`."""

from collections.abc import Sequence
from typing import Any

from councilkit.debate.forms import VERDICTS, Form, must_decide, schema
from councilkit.model.brief import Brief
from councilkit.model.debate import Speech
from councilkit.model.plan import Prompt
from councilkit.model.seat import CHAIR, Seat
from councilkit.model.tokens import IMAGE_TOKENS, tokens
from councilkit.support.templates import environment
from councilkit.support.text import one_line, text_hash

WORDS = 400
SMALL_WINDOW = 16_384


def fence(name: str, text: str) -> str:
    """Mark text as material. The tag comes from its hash, so the text cannot hold the line that ends it."""
    tag = text_hash(text)[:24]
    return f"<<<{tag}: {one_line(name)}>>>\n{text.rstrip()}\n<<<end {tag}>>>"


def word_limit(seats: Sequence[Seat]) -> int | None:
    """A small window holds a whole debate only if everyone in it is brief."""
    smallest = min((seat.model.window for seat in seats if seat.model.window), default=None)
    return max(smallest // 128, 32) if smallest and smallest <= SMALL_WINDOW else None


def render(template: str, /, **values: Any) -> str:
    page = environment("phases").get_template(f"{template}.j2")
    return page.render(fence=fence, said=said, **values).strip()


def said(speech: Speech) -> str:
    """A speech as another seat reads it."""
    return render("speech", speech=speech)


def shared_brief(brief: Brief) -> str:
    return render("brief", brief=brief)


class Prompter:
    def __init__(self, brief: Brief, seats: Sequence[Seat]) -> None:
        self._brief = brief
        self._members_words = seats[0].words
        self._system = render("system")
        self._shared = shared_brief(brief)
        self._shared_hash = text_hash(self._shared + "".join(image.sha256 for image in brief.images))
        self._shared_tokens = tokens(self._system) + tokens(self._shared) + IMAGE_TOKENS * len(brief.images)

    def prompt(self, seat: Seat, phase: str, step: int, template: str, form: Form, **values: Any) -> Prompt:
        limit = seat.words if form in VERDICTS else self._members_words  # interim work must outlast its chair
        words = limit or WORDS
        task = render(
            "task",
            **{"chore": False, **values},
            brief=self._brief,
            seat=seat,
            template=template,
            form=form,
            reply="verdict" if form in VERDICTS else form,
            must_decide=must_decide(form, self._brief),
            words=words,
            short=bool(limit),
            enforced=seat.route.transport.enforces_schema,
        )
        labels = list(values["answers"]) if form == "scores" else []
        return Prompt(
            phase=phase,
            step=step,
            interim=seat.role == CHAIR and form not in VERDICTS,
            system=self._system,
            parts=(self._shared,),
            shared_hash=self._shared_hash,
            task=task,
            images=self._brief.images,
            schema=schema(form, self._brief, limit, labels),
            input_tokens=self._shared_tokens + tokens(task),
            # Two tokens a word, and then the ballot or the rest of the verdict.
            reply_tokens=words * 2 + (100 if limit else 200) * (4 if seat.role == CHAIR else 1),
        )
