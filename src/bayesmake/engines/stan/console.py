"""What Stan printed, and what that says about why it stopped."""

import itertools
import json
import re
import signal
from pathlib import Path

from bayesmake.errors import UserError

MOST_LOGGED = 20
_CAUSE = re.compile("Exception: |Log probability |Gradient evaluated")
_NOISE = re.compile(r"Exception: |\S*/(?=\w+\.stan)")


class Refused(Exception):
    """Stan gave up, say on data that the program rejects; the message is its reason."""


def read_console(scratch: Path) -> list[str]:
    """What each process printed. Stan treats a lack of memory like any other exception."""
    texts = [path.read_text(errors="replace") for path in sorted(scratch.glob("*stdout*"))]
    if any("bad_alloc" in text for text in texts):
        raise UserError("Stan ran out of memory. Free some, or use fewer cores, and run again.")
    # The job's log gets the program's own messages, each once.
    said = (line.strip() for text in texts for line in text.splitlines() if _CAUSE.search(line))
    for line in itertools.islice(dict.fromkeys(said), MOST_LOGGED):
        print(_NOISE.sub("", line), flush=True)
    return texts


def cause_of(consoles: list[str], error: Exception) -> Exception:
    """Stan's own reason for giving up. A sampler that was killed has not refused anything."""
    found = re.search(r"retcodes=(\[.*?\])", str(error))
    codes = json.loads(found[1]) if found else []
    if min(codes, default=0) < 0:
        is_killed = -min(codes) == signal.SIGKILL
        cause = "it may have run out of memory" if is_killed else signal.strsignal(-min(codes))
        return UserError(f"Stan was stopped by signal {-min(codes)}: {cause}.")
    for code, console in zip(codes, consoles, strict=False):
        if code and (lines := console.strip().splitlines()):
            # After a failed start, the last line only says that; the cause is further up.
            causes = list(filter(_CAUSE.search, lines)) if "Initializ" in lines[-1] else []
            return Refused(_NOISE.sub("", (causes or lines)[-1]).strip())
    return error
