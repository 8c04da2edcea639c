"""Small jobs end sooner in plain numpy than a faster library takes to start."""


class Budget:
    """A budget allows the slow way until that has cost about as much as starting the fast one.

    Costs are estimated and not timed, so that a program takes the same way each time that it runs.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds_left = seconds

    def covers(self, seconds: float) -> bool:
        """Charge a job to the budget. Once one is refused, so are all later ones."""
        self._seconds_left -= seconds
        return self._seconds_left > 0
