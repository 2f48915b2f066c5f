#!/bin/sh
# Nightly, on the field-support server.
rsync -a --delete symbols.internal.example::releases/ /srv/symbols/
