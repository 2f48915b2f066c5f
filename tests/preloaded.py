"""What forking.py's server has ready before it forks."""

import gc
import importlib
import pkgutil

import councilkit
from councilkit.calls import caller
from councilkit.packets.markdown import literal
from councilkit.packets.render import _templates
from councilkit.planning.registry import built_in
from councilkit.secrets.guard import Guard
from councilkit.support.templates import environment

gc.disable()
for module in pkgutil.walk_packages(councilkit.__path__, "councilkit."):
    if not any(part in module.name for part in (".ocr", ".copilot")):
        importlib.import_module(module.name)
LIBRARIES = "anthropic httpx2 httpcore2 forking rich.live anyio._backends._asyncio opentelemetry.propagate"
SERVERS = "uvicorn.protocols.http.auto uvicorn.lifespan.on pydantic.v1"
for name in f"{LIBRARIES} {SERVERS}".split():
    importlib.import_module(name)
for pages in (environment("phases"), _templates()):
    for name in pages.list_templates():
        pages.get_template(name)
Guard().first("password = token: secret key @ pwd curl cookie")  # compiles its patterns
literal("*a*")
built_in()
caller.BACKOFF = 0.02  # no test sleeps through the real back-off
gc.set_threshold(20_000)
gc.freeze()  # or a fork's first collection would copy every page
gc.enable()
