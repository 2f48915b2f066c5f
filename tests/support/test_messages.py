"""Messages name fields, and each surface words them."""

import copy
import pickle

from councilkit.support.errors import BadInput
from councilkit.support.messages import advise, say, worded
from councilkit.surfaces.wording import flag, server_wording

ERROR = BadInput("It is too dear.", say("raise {max_cost}"), "send less", say("pass {allow_secrets}"), field="max_cost")


def test_each_surface_has_its_own_words_and_only_its_own_remedies():
    assert worded(ERROR.message, flag) == "It is too dear. Raise --max-cost, send less, or pass --allow-secrets."
    assert (
        worded(ERROR.message, server_wording({"max_cost": "limit"})) == "It is too dear. Raise `limit`, or send less."
    )
    assert worded(advise("No.", say("use {out}")), server_wording({})) == "No."
    assert str(ERROR) == "It is too dear. Raise `max_cost`, send less, or pass `allow_secrets`."


def test_a_value_is_never_taken_for_a_field():
    typed = "{max_cost} `max_cost` --mode"

    assert worded(say("{mode}: '{typed}'", typed=typed), flag) == f"--mode: '{typed}'"


def test_an_error_can_cross_to_another_process():
    for twin in (copy.deepcopy(ERROR), pickle.loads(pickle.dumps(ERROR))):
        assert (worded(twin.message, flag), twin.field) == (worded(ERROR.message, flag), "max_cost")
