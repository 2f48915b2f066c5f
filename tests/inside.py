"""Runs the product in this process, with a harness's environment: for a rule's many cases."""

import os
from unittest.mock import patch

from councilkit import run as api


class Inside:
    def __init__(self, council):
        self.council = council

    def environment(self):
        return patch.dict(os.environ, self.council.env, clear=True)

    def request(self, **more):
        usual = {"goal": "Halve on-call pages", "topic": "Move the job queue to Postgres?", "write_packet": False}
        return api.Request(cwd=self.council.cwd, **usual | more)

    def plan(self, **more):
        with self.environment():
            return api.plan(self.request(**more))

    def run(self, confirm=lambda plan: True, **more):
        with self.environment():
            return api.run(self.request(**more), confirm=confirm)

    def ask(self, model, **more):
        """One call to one model."""
        return self.run(mode="quick", assign={"advisor": model}, fresh=True, **more)

    def seat(self, model, **more):
        return self.plan(mode="quick", assign={"advisor": model}, **more).members[0]

    def failure(self, model, **more):
        """Why that call could not be planned, or was lost."""
        try:
            self.ask(model, **more)
        except api.CouncilError as error:
            return str(error)
        raise AssertionError("the call was answered")
