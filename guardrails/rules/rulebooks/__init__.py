"""Rulebooks, which decide on an action's details.

`reading` and `conditions` load pydantic and CEL. Import them late, so that a console with no
rulebook never does.
"""
