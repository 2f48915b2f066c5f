"""Turn HiddenBench tasks into cases for `council eval`, written to OUT_DIR/cases.jsonl.

The tasks and their labels are by Li, Naito and Shirado (arXiv 2505.11556; Yassellee/HiddenBench on GitHub), and are
not part of this project. The facts that a task's group shares become the case's context. Each hidden fact becomes a
file in the case's repository, among the shared facts and filler, under names that do not tell them apart.
"""

import argparse
import json
import random
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, TypeAdapter, ValidationError, model_validator

# True of any group's papers, and for or against no option.
FILLER = (
    "Notes are filed one to a page as they are collected. A note's number says nothing about its age or its weight.",
    "The group will record its choice in writing, with a short account of the reasons, and each member gets a copy.",
    "Members take turns at keeping the minutes. Spelling and layout have been left as each writer had them, and "
    "nobody has been asked to prepare slides or a formal presentation.",
)


class Task(BaseModel):
    """A task's `name` and `rationale` are left out, since they can give the answer away."""

    id: int
    description: str
    shared_information: list[str]
    hidden_information: list[str] = Field(min_length=1)
    possible_answers: list[str] = Field(min_length=2)
    correct_answer: str

    @model_validator(mode="after")
    def _answer_is_offered(self) -> Self:
        if self.correct_answer not in self.possible_answers:
            raise ValueError("correct_answer is not one of possible_answers")
        return self


def write_case(task: Task, folder: Path) -> dict[str, object]:
    """Write the task's repository under `folder`, and return its case."""
    name = f"hb-{task.id:02}"
    repo = folder / "repos" / name
    repo.mkdir(parents=True)
    notes = [*task.hidden_information, *task.shared_information, *FILLER]
    random.Random(task.id).shuffle(notes)
    for number, note in enumerate(notes, 1):
        (repo / f"note-{number:02}.md").write_text(f"{note}\n", encoding="utf-8")
    return {
        "id": name,
        "goal": "Make the best choice in the situation that the context describes",
        "topic": "Which of the options should the group choose?",
        "options": task.possible_answers,
        "answer": task.correct_answer,
        "context": "\n\n".join([task.description, *task.shared_information]),
        "repo": f"repos/{name}/",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE", help="a JSON array of HiddenBench tasks")
    parser.add_argument("folder", type=Path, metavar="OUT_DIR", help="a new or empty folder")
    args = parser.parse_args()
    try:
        tasks = TypeAdapter(list[Task]).validate_json(args.file.read_text(encoding="utf-8-sig"))
        if not tasks or len({task.id for task in tasks}) < len(tasks):
            parser.error(f"{args.file} must hold at least one task, and no id twice")
        if args.folder.exists() and any(args.folder.iterdir()):
            parser.error(f"{args.folder} is not empty")
        lines = [json.dumps(write_case(task, args.folder), ensure_ascii=False) + "\n" for task in tasks]
        (args.folder / "cases.jsonl").write_text("".join(lines), encoding="utf-8")
    except (ValidationError, UnicodeError) as error:
        parser.error(f"{args.file} is not a file of HiddenBench tasks: {error}")
    except OSError as error:
        parser.error(str(error))
    print(f"{len(lines)} cases in {args.folder / 'cases.jsonl'}")


if __name__ == "__main__":
    main()
