"""The progress line of `train`, which appears only once a run has lasted two seconds."""

import time

ENABLED = True  # the book's pages turn it off
_DELAY_SECONDS, _REFRESH_SECONDS = 2.0, 0.5


class ProgressLine:
    """One line of stdout, rewritten in place during a run of `steps` updates."""

    def __init__(self, steps: int) -> None:
        self.steps, self.start_time, self.width = steps, time.monotonic(), 0
        self.next_print_time = self.start_time + _DELAY_SECONDS

    def show(self, losses: list[float], validation: dict[int, float]) -> None:
        """Print the recent mean of `losses` and the best of `validation`, if a refresh is due."""
        if not ENABLED or (now := time.monotonic()) < self.next_print_time:
            return
        step, recent = len(losses), losses[-20:]
        line = f"update {step} of {self.steps}, loss {sum(recent) / len(recent):.4g}"
        if validation:
            line += f", best held-out {min(validation.values()):.4g}"
        line += f", at most {(now - self.start_time) * (self.steps - step) / step:.0f} s to go"
        print(f"\r{line:{self.width}}", end="", flush=True)
        self.next_print_time, self.width = now + _REFRESH_SECONDS, max(self.width, len(line))

    def clear(self) -> None:
        """Erase the line, if it was printed."""
        if self.width:
            print(f"\r{'':{self.width}}\r", end="", flush=True)
