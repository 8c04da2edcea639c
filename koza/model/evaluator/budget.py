"""Small jobs end sooner in plain numpy than a faster library takes to start."""


class Budget:
    """A budget allows the slow way until that has cost about as much as starting the fast one.

    Costs are estimated and not timed, so that a program takes the same way each time that it runs.
    """

    def __init__(self, total: float) -> None:
        self._left = total

    def covers(self, cost: float) -> bool:
        """Charge a job to the budget. Once one is refused, so are all later ones."""
        self._left -= cost
        return self._left > 0
