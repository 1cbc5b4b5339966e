"""What a benchmark hands its figures to."""

import contextlib
import io


class Figures:
    """Prints each figure beside its baseline."""

    wants_baselines = True

    def __init__(self):
        self.lines = []

    def baseline(self, measure, *arguments):
        return measure(*arguments) if self.wants_baselines else None

    def add(self, work, seconds, *baselines, note=""):
        """Each baseline is a name and its seconds."""
        versus = [
            f"  {name}: {theirs * 1000:.1f} ms, {theirs / seconds:.2f}x"
            for name, theirs in baselines
        ]
        self.lines.append(f"{f'{work} {note}':<46}{seconds * 1000:9.1f} ms{''.join(versus)}")

    def remark(self, text):
        self.lines.append(text)

    def run(self, benchmark, *arguments):
        transcript = io.StringIO()  # The harness echoes each command.
        try:
            with contextlib.redirect_stdout(transcript):
                benchmark(self, *arguments)
        except Exception:
            self.lines.append(transcript.getvalue()[-5000:])
            raise
        finally:
            while self.lines:
                print(self.lines.pop(0), flush=True)


class Samples(Figures):
    """Keeps Tilescope's own figures, and measures no baseline."""

    wants_baselines = False

    def __init__(self):
        super().__init__()
        self.seconds = {}

    def add(self, work, seconds, *baselines, note=""):
        self.seconds.setdefault(work, []).append(seconds)
