"""What forking.py's server has ready before it forks."""

import importlib
import pkgutil

import councilkit
from councilkit.packets.render import _templates
from councilkit.secrets.guard import Guard
from councilkit.support.templates import environment

for module in pkgutil.walk_packages(councilkit.__path__, "councilkit."):
    if not any(part in module.name for part in (".mcp", ".web", ".ocr", ".copilot")):
        importlib.import_module(module.name)
for name in ("anthropic", "httpx2", "httpcore2", "forking", "rich.live", "detect_secrets"):
    importlib.import_module(name)
for pages in (environment("phases"), _templates()):
    for name in pages.list_templates():
        pages.get_template(name)
Guard().first("password = token: secret key @ pwd curl cookie")  # compiles its patterns
