def thumbnail(item, accept, settings):
    webp = settings.webp and "image/webp" in accept
    return store.open(f"thumbs/{item}.{'webp' if webp else 'jpg'}")
