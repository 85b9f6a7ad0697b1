"""Exports of named services. Each is known by its signature, and has its own order, notices, names and roles."""

from . import assistants, chat_texts, help_desks, meetings, messengers, recognisers  # noqa: F401  (they register)
