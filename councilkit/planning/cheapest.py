"""The model for small work."""

from councilkit.planning.credentials import Credentials
from councilkit.planning.registry import Registry

USUAL = "haiku"  # a gateway does not say what it offers; and with no key at all, the plan explains how to get one


def cheapest_model(registry: Registry, credentials: Credentials, *, gateway: bool) -> str:
    """The provisioned hosted model that reads for least. Small work is mostly reading."""
    if gateway:
        return USUAL
    models = {name: model for name in registry.rows if not registry.disabling(model := registry.find(name))}
    rates = {name: (model.price.input, model.price.output) for name, model in models.items() if model.price}
    for name in sorted(rates, key=rates.__getitem__):
        family = registry.families[models[name].family]
        if credentials.offered(family) and (access := credentials.access(family)).route:
            # Under a subscription every model costs the same, and only the default is sure to be on offer.
            return f"{family.name}:{family.default}" if access.subscription else name
    return USUAL
