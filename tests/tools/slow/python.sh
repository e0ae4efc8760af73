#!/bin/sh
# Installs the oldest and a new Python with their versions of Django, and Django with pytest's plugins and a driver.
set -eu
cd "$(dirname "$0")/../../.."

ls /usr/lib/postgresql/*/bin/initdb >/dev/null || { echo "The slow tests need Debian's package postgresql." >&2; exit 1; }
for version in 3.9 3.14; do
    [ -x target/tools/python-$version/bin/python ] ||
        micromamba create --yes --quiet --prefix "$(cd target/tools && pwd -P)/python-$version" --channel conda-forge python=$version
done
tests/tools/python.sh django-4 target/tools/python-3.9/bin/python django==4.2.25 pytest==7.4.4
tests/tools/python.sh django-6 target/tools/python-3.14/bin/python django==6.0.7
tests/tools/python.sh django-plugins python3 django==5.2.20 pytest==9.2.0 pytest-django==4.14.0 hypothesis==6.179.0 \
    'psycopg[binary]==3.2.10'
