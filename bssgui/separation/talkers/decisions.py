"""The roster's one rule of change."""

from bssgui.separation.talkers import identity, places
from bssgui.separation.talkers.evidence import Evidence
from bssgui.separation.talkers.roster import Roster


def advance(roster: Roster, evidence: Evidence) -> Roster:
    """The roster after one more moment. A pure function: docs/methods.md has its diagram."""
    evidence = places.sifted(roster, evidence)
    roster = places.listen(roster, evidence)
    roster = places.follow(roster, evidence)
    roster = places.discover(roster, evidence)
    roster = places.tidy(roster)
    roster = identity.identify(roster, evidence)
    roster = identity.review(roster, evidence)
    return identity.settle(roster, evidence)
