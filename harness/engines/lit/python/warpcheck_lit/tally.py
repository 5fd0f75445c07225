"""What the summary says beyond lit's."""


class Tally:
    def __init__(self) -> None:
        self.dead_checks = 0
        self.tests_with_dead_checks = 0
        self.accepted_checks = 0
        self.handed_to_lit = 0

    def add_dead_checks(self, new: int, accepted: int) -> None:
        """Of one test."""
        self.dead_checks += new
        self.tests_with_dead_checks += new > 0
        self.accepted_checks += accepted

    def print(self) -> None:
        lines = []
        if self.dead_checks:
            tests = counted(self.tests_with_dead_checks, "test")
            lines.append(f"{counted(self.dead_checks, 'dead check')} in {tests}; -a shows them")
        if self.accepted_checks:
            lines.append(counted(self.accepted_checks, "accepted dead check"))
        if self.handed_to_lit:
            lines.append(f"lit itself ran {self.handed_to_lit} of the tests; -a says why")
        if lines:
            print("".join(f"\nwarpcheck: {line}" for line in lines))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
