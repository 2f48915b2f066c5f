"""A repository whose accepted decision has a rule and a directive, and the events that an agent's host sends."""

from sample import plant

RULES = "council-packets/queue.rules.yaml"
WORKER = "src/queue/worker.py"
MESSAGE = "Jobs go through Postgres; use queue.enqueue()."
DIRECTIVE = "Enqueue only through queue.enqueue()."
BOOK = f"""\
directives:
- {DIRECTIVE}
rules:
- id: no-redis
  message: {MESSAGE}
  forbid: '^\\s*import redis\\b'
  examples: {{bad: [import redis], good: [import psycopg]}}
"""


def govern(council, book=BOOK, status="accepted", scope="[src/queue/**]"):
    plant(council, status=status, scope=scope)
    council.write(RULES, book)
    council.write(WORKER, "import os\n\n\ndef work():\n    return 1\n")
    council.commit()
    return council


def event(council, name, session="one", **fields):
    return {"session_id": session, "cwd": str(council.cwd), "hook_event_name": name, **fields}


def tool(council, name, given, **fields):
    return event(council, "PreToolUse", tool_name=name, tool_input=given, **fields)


def writing(council, content, path=WORKER, **fields):
    return tool(council, "Write", {"file_path": str(council.cwd / path), "content": content}, **fields)


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])
