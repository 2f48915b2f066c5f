"""How every route's JSON is written."""

from typing import Any

from fastapi.responses import JSONResponse

from councilkit.surfaces.serving import unicode_json


class JsonAnswer(JSONResponse):
    def render(self, content: Any) -> bytes:
        return unicode_json(content).encode()
