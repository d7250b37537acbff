"""One invocation of the Snakefile: loading the study, guarding its folder, and the last words."""

import atexit
import gc
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from bayesmake.config.parse import parse_study
from bayesmake.config.yaml_file import read_config
from bayesmake.errors import UserError, printable
from bayesmake.runtime import warm
from bayesmake.runtime.job import ERRORS, FROZEN_CONFIG, STATE
from bayesmake.runtime.last_words import last_words
from bayesmake.runtime.ledger import OUTDATED, RESULTS, Ledger, digest
from bayesmake.runtime.plan import Names
from bayesmake.runtime.settings import step_settings

ALWAYS_NEW = STATE / "settings-changed"


@contextmanager
def plain_errors() -> Iterator[None]:
    """Snakemake would wrap an exception in a traceback."""
    try:
        yield
    except UserError as error:
        sys.exit(printable(f"Error: {error}"))


class Session:
    def __init__(self, workflow: Any) -> None:
        gc.freeze()  # Snakemake's imports hold no garbage, and searching them is slow.
        self._workflow = workflow
        self._settings: dict[str, str] = {}
        self._held = ExitStack()
        self._has_started = False
        self._wanted: set[tuple[str, ...]] = set()
        self.ledger = Ledger(self._settings_or_none)
        with plain_errors():
            self._config = self._read_config()
            self.study = parse_study(self._config)
            if workflow.is_main_process:
                self._check_files()
        if workflow.is_main_process:
            ALWAYS_NEW.mkdir(parents=True, exist_ok=True)
            os.utime(ALWAYS_NEW)
            # By the time Python exits, Snakemake has left the study's folder.
            atexit.register(self._close, Path.cwd())

    def _read_config(self) -> dict[str, Any]:
        if not self._workflow.is_main_process and FROZEN_CONFIG.exists():
            # A cluster job runs with the config of the run that queued it, edits or not.
            return json.loads(FROZEN_CONFIG.read_bytes())
        from snakemake.utils import update_config

        config: dict[str, Any] = {}
        for path in self._workflow.overwrite_configfiles or ["config.yaml"]:
            update_config(config, read_config(Path(path)))
        update_config(config, self._workflow.config_settings.config or {})
        return config

    def _check_files(self) -> None:
        for name, analysis in self.study.analyses.items():
            self.settings("fetch_data", {"analysis": name})
            if "stan" in analysis.engines:
                self.settings("inspect_program", {"analysis": name})

    def settings(self, step: str, wildcards: Names) -> str:
        job = digest([step, wildcards])
        if job not in self._settings:
            self._settings[job] = step_settings(self.study, step, wildcards)
        return self._settings[job]

    def _settings_or_none(self, step: str, wildcards: Names) -> str | None:
        try:
            return self.settings(step, wildcards)
        except (UserError, KeyError):
            return None

    def param(self, step: str) -> Callable[[Any], str]:
        def of(wildcards: Any) -> str:
            self._wanted.add((step, *wildcards))
            with plain_errors():
                return self.settings(step, dict(wildcards.items()))

        return of

    def due(self, step: str) -> Callable[[Any], Any]:
        """An input that is newer than any output, unless the ledger vouches for the outputs."""
        from snakemake.io import ancient

        def of(wildcards: Any) -> Any:
            names = dict(wildcards.items())
            self.param(step)(wildcards)
            is_due = self._workflow.is_main_process and not self.ledger.vouches_for(step, names)
            return str(ALWAYS_NEW) if is_due else ancient(str(ALWAYS_NEW))

        return of

    def start(self) -> None:
        from filelock import FileLock, Timeout

        if not self._workflow.is_main_process:
            return
        try:
            # The system drops this lock when its holder dies, so there is never one to clear.
            self._held.enter_context(FileLock(RESULTS / ".lock", timeout=0))
        except Timeout:
            self._wanted.clear()
            sys.exit("Error: another run is working in this folder. Wait for it, or stop it.")
        self._has_started = True
        shutil.rmtree(ERRORS, ignore_errors=True)
        FROZEN_CONFIG.touch(0o600)
        FROZEN_CONFIG.write_text(json.dumps(self._config, default=str))
        self._set_aside_outdated()
        if self._workflow.local_exec:
            self._held.enter_context(warm.interpreter())

    def run_steps_in_place(self) -> None:
        """A cluster job would otherwise start srun, Snakemake and Python anew for each step."""
        if self._workflow.remote_exec:
            self._workflow.localrules(*(rule.name for rule in self._workflow.rules))
            self._held.enter_context(warm.interpreter())
            atexit.register(self._held.close)

    def _set_aside_outdated(self) -> None:
        moved = Ledger(self._settings_or_none).set_aside_outdated()
        folders = {path.parts[1] for path in moved if len(path.parts) > 2}
        for name in sorted(folders - self.study.analyses.keys()):
            print(f"'{name}' is not in the config: its results are now in {OUTDATED / name}.")

    def _close(self, folder: Path) -> None:
        os.chdir(folder)
        with self._held:
            if self._has_started:
                self._set_aside_outdated()
                self.ledger = Ledger(self._settings_or_none)
        if not self._workflow.execution_settings or self._workflow.output_settings.dryrun:
            return
        lines, failed = last_words(self._wanted, self._has_started, self.ledger)
        if lines:
            sys.stderr.flush()
            text = printable("\n".join(["", *lines])).encode(sys.stdout.encoding, "replace")
            print(text.decode(sys.stdout.encoding), flush=True)
        if failed:
            # Snakemake counts a fit that recorded its failure as done, and has chosen its status.
            warm.stop()
            os._exit(1)
