"""Where the workflow, the Stan programs, the profiles and the examples are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries them inside the package; a checkout has them at its top level.
SHARE = PACKAGE / "share" if (PACKAGE / "share").is_dir() else PACKAGE.parents[1]
SNAKEFILE = SHARE / "workflow" / "Snakefile"
SCRIPTS = SHARE / "workflow" / "scripts"
STAN = SHARE / "stan"
PROFILES = SHARE / "profiles"
