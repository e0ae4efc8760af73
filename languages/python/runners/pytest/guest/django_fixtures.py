"""Tells how a test uses the databases of pytest-django."""

from __future__ import annotations

import sys

from polymut_guest.django_databases import is_flushing_class
from polymut_guest.framework import Item

SETUP = "django_db_setup"
FLUSHING_FIXTURES = {"transactional_db", "live_server", "django_db_reset_sequences"}


def flushes_database(item: Item) -> bool:
    mark = item.get_closest_marker("django_db")
    if mark and any([*mark.args[:2], mark.kwargs.get("transaction"), mark.kwargs.get("reset_sequences")]):
        return True
    is_by_fixture = not FLUSHING_FIXTURES.isdisjoint(getattr(item, "fixturenames", ()))
    return is_by_fixture or is_flushing_class(getattr(item, "cls", None))


def uses_database(item: Item) -> bool:
    is_declared = item.get_closest_marker("django_db") or getattr(getattr(item, "cls", None), "databases", None)
    return "pytest_django.plugin" in sys.modules and bool(is_declared or SETUP in item.fixturenames)
