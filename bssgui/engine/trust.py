"""A session or take may name a user's method. That is a program, so it runs only once they have agreed."""

from collections.abc import Collection
from dataclasses import replace

from bssgui.engine.session import Session
from bssgui.separation.outside.spelling import Unapproved, address, for_saving
from bssgui.separation.settings import Settings


def unapproved(session: Session) -> list[str]:
    """The files and modules that it would run."""
    methods = [session.settings.method, *(variant.method for variant in session.variants)]
    return list(dict.fromkeys(program(method) for method in methods if isinstance(method, Unapproved)))


def program(method: str) -> str:
    """The file or module of a user's method; empty for any other method."""
    own = address(for_saving(method))
    return own[0] if own else ""


def approve(session: Session, programs: Collection[str]) -> Session:
    def approved(method: str) -> str:
        return str(method) if program(method) in programs else method

    return replace(
        session,
        settings=replace(session.settings, method=approved(session.settings.method)),
        variants=tuple(replace(one, method=approved(one.method)) for one in session.variants),
    )


def without_unapproved(session: Session) -> Session:
    """The default method takes the place of the lanes' one, and such variants are left out."""
    settings = session.settings
    if isinstance(settings.method, Unapproved):
        settings = replace(settings, method=Settings.method)
    variants = tuple(one for one in session.variants if not isinstance(one.method, Unapproved))
    return replace(session, settings=settings, variants=variants)
