from django.db import models


class Tally(models.Model):
    """What one agent did in a quarter of an hour. Midnight in any time zone begins such a quarter.

    Pages that are read often add these up in place of the ledger. `tallies.py` keeps them.
    """

    agent = models.TextField(blank=True)  # empty: all agents together
    quarter = models.BigIntegerField()  # quarters of an hour since 1970, or `tallies.EVER`
    last_seq = models.PositiveBigIntegerField(default=0)  # the newest event that is counted here

    allowed = models.PositiveBigIntegerField(default=0)
    asked = models.PositiveBigIntegerField(default=0)
    denied = models.PositiveBigIntegerField(default=0)
    approved = models.PositiveBigIntegerField(default=0)
    rejected = models.PositiveBigIntegerField(default=0)
    seconds_waited = models.FloatField(default=0)  # by all that were approved or rejected
    promotions = models.PositiveBigIntegerField(default=0)
    rollbacks = models.PositiveBigIntegerField(default=0)
    audits = models.PositiveBigIntegerField(default=0)
    failures = models.PositiveBigIntegerField(default=0)

    class Meta:
        verbose_name_plural = "tallies"
        constraints = [
            models.UniqueConstraint(fields=["agent", "quarter"], name="one_tally_per_quarter")
        ]

    def __str__(self) -> str:
        return f"{self.agent or 'all agents'} in quarter {self.quarter}"

    @property
    def mean_wait(self) -> float | None:
        """In seconds, from a request to its decision."""
        decided = self.approved + self.rejected
        return self.seconds_waited / decided if decided else None
