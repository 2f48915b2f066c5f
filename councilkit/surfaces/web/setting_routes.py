"""What is on offer: models, roles and presets."""

from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import JSONResponse

from councilkit.engine.limits import ServerLimits
from councilkit.engine.status import Status
from councilkit.model.choices import DEFAULT_MEMBERS
from councilkit.model.modes import MODE_CHOICES
from councilkit.planning.config import save_preset
from councilkit.support.jsonable import jsonable
from councilkit.support.text import role_name
from councilkit.surfaces.web.bodies import Lineup
from councilkit.surfaces.web.problems import hiding_keys


def setting_routes(limits: ServerLimits, cwd: Path) -> APIRouter:
    routes = APIRouter(tags=["Models, roles and presets"])

    @routes.get("/models", summary="Models, modes, tiers and families")
    def models() -> JSONResponse:
        """Prices are US dollars per million tokens. No key is read, and none is ever returned."""
        status = Status(cwd, limits.keys)
        return JSONResponse(
            {
                "models": status.models(),
                "modes": jsonable(list(MODE_CHOICES.values())),
                "tiers": status.tiers(),
                "families": status.families(),
                "prices_dated": jsonable(status.prices_dated),
                "backend": limits.backend or "api",
            }
        )

    @routes.get("/roles", summary="Roles")
    def roles() -> JSONResponse:
        """The built-in roles, yours and the repository's."""
        return JSONResponse({"roles": Status(cwd, limits.keys).roles(), "default_members": DEFAULT_MEMBERS})

    @routes.get("/presets", summary="Presets")
    def presets() -> JSONResponse:
        """Saved line-ups, by name."""
        return JSONResponse({"presets": Status(cwd, limits.keys).presets()})

    @routes.put("/presets/{name}", summary="Save a preset")
    def save(name: str, lineup: Lineup) -> JSONResponse:
        """The one route that changes your settings. It replaces a preset that it saved before, and no other."""
        with hiding_keys(lineup, name=name):
            save_preset(name, lineup.model_dump(exclude_defaults=True), cwd)
        return JSONResponse({"name": role_name(name), "preset": Status(cwd, limits.keys).presets()[role_name(name)]})

    return routes
