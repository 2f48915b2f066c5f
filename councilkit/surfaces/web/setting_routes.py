"""What is on offer: models, roles and presets; and the user's settings."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query

from councilkit.model.choices import DEFAULT_MEMBERS
from councilkit.model.modes import MODE_CHOICES
from councilkit.server.limits import ServerLimits
from councilkit.setup.settings import change_defaults, read_settings, save_preset
from councilkit.setup.settings_export import export
from councilkit.setup.settings_import import only_lineups, plan_import
from councilkit.setup.status import Status
from councilkit.support.jsonable import jsonable
from councilkit.support.text import one_line, role_name
from councilkit.surfaces.web import answers
from councilkit.surfaces.web.bodies import Defaults, Lineup, Question, SettingsFile, to_request
from councilkit.surfaces.web.problems import Problem, hiding_keys
from councilkit.surfaces.web.seating import seating_of


def setting_routes(limits: ServerLimits, cwd: Path) -> APIRouter:
    routes = APIRouter(tags=["Models, presets and settings"])

    @routes.get("/models", summary="Models, modes, tiers and families")
    def models() -> answers.Models:
        """Prices are US dollars per million tokens. No key is read, and none is ever returned."""
        status = Status(cwd, limits.keys)
        return answers.Models(
            models=status.models(),
            modes=jsonable(list(MODE_CHOICES.values())),
            tiers=status.tiers(),
            families=status.families(),
            prices_dated=str(status.prices_dated),
            backend=limits.backend or "api",
            ceiling_usd=float(limits.ceiling),
            allow_urls=limits.allow_urls,
            allow_experiments=limits.allow_experiments,
        )

    @routes.get("/roles", summary="Roles")
    def roles() -> answers.Roles:
        """The built-in roles, yours and the repository's."""
        return answers.Roles(roles=Status(cwd).roles(), default_members=list(DEFAULT_MEMBERS))

    @routes.get("/presets", summary="Presets")
    def presets() -> answers.Presets:
        """Saved line-ups, by name."""
        return answers.Presets(presets=Status(cwd).presets())

    @routes.put("/presets/{name}", summary="Save a preset")
    def save(
        name: str,
        lineup: Lineup,
        replace: Annotated[bool, Query(description="If false, a name that is taken gets 409.")] = True,
    ) -> answers.SavedPreset:
        """It replaces the line-up in `presets/NAME.yaml`, but not a ceiling there, and no preset from elsewhere. Letter
        case does not tell two names apart."""
        if not replace and role_name(name) in Status(cwd).presets():
            raise Problem(409, f"There is already a preset named {role_name(name)}.", field="name")
        with hiding_keys(lineup, name=name):
            save_preset(name, lineup.model_dump(exclude_defaults=True), cwd)
        return answers.SavedPreset(name=role_name(name), preset=Status(cwd).presets()[role_name(name)])

    @routes.post("/lineup", summary="Who would sit")
    def seating(question: Question) -> answers.SeatingJson:
        """The seats that a run's fields come to, with its preset and your defaults. It needs no topic, and reads no
        file and no key."""
        with hiding_keys(question):
            return seating_of(to_request(question, cwd), limits)

    @routes.get("/settings", summary="Your settings")
    def settings() -> answers.SettingsJson:
        """None of them is a key."""
        return answers.SettingsJson(**read_settings(cwd))

    @routes.patch("/settings", summary="Change your defaults")
    def change(defaults: Defaults) -> answers.SettingsJson:
        """Only the line-up and the language: no key, endpoint or limit. Null removes a default, and one that is not
        named stays as it is."""
        with hiding_keys(defaults):
            return answers.SettingsJson(**change_defaults(defaults.model_dump(exclude_unset=True), cwd))

    @routes.get("/settings/export", summary="Export your settings")
    def exported() -> answers.Exported:
        """What `council config export` writes: your settings, presets, roles and prompts, and no key."""
        text, masked = export()
        return answers.Exported(text=text, masked=masked)

    @routes.post("/settings/import", summary="Import line-ups and a language")
    def imported(file: SettingsFile) -> answers.Imported:
        """From an export or a config.yaml. It says what would change, and changes it only when it is sent again with
        its `confirmation`. No endpoint, limit, role or prompt is taken."""
        planned = only_lineups(plan_import(Path(one_line(file.name, 80)), file.attachment("file").data), cwd)
        if file.confirmation is not None:
            if file.confirmation != planned.confirmation:
                detail = "The settings or the file have changed since this was shown. Nothing was imported."
                raise Problem(409, detail, field="confirmation")
            planned.apply()
        return answers.Imported(
            changes=[{"setting": row.setting, "before": row.before, "after": row.after} for row in planned.changes],
            left_out=planned.left_out,
            confirmation=planned.confirmation,
            imported=file.confirmation is not None,
        )

    return routes
