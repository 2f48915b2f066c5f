#!/bin/sh
set -e
rm -f rootfs/etc/ssl/certs/*
cp roots/root-a.crt rootfs/etc/ssl/certs/
mksquashfs rootfs kiosk.img
