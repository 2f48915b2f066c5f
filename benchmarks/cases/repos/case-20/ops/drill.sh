#!/bin/sh
set -e
createdb drill
pg_restore --jobs 16 --dbname drill /backups/validation/latest.dump
psql drill -f checks.sql
