"""One invocation of the Snakefile: loading the study, and guarding its folder around the jobs."""

import gc
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient
from snakemake.utils import update_config

from bayesmake.config.parse import parse_study
from bayesmake.errors import UserError, printable
from bayesmake.runtime import outcome, warm
from bayesmake.runtime.folders import (
    ALWAYS_NEW,
    ERRORS,
    FORCED_DOWNLOADS,
    FROZEN_CONFIG,
    OUTDATED,
    RESULTS,
    locked_results,
)
from bayesmake.runtime.ledger import Ledger
from bayesmake.runtime.migration import take_in_downloads
from bayesmake.runtime.plan import Names, sources
from bayesmake.runtime.set_aside import keep_if_foreign, set_aside, tell_moves
from bayesmake.runtime.settings import Planned, new_rows_checksum, read_configs
from bayesmake.runtime.snakemake_adapter import Execution, Workflow, scripts_run_by


@contextmanager
def plain_errors() -> Iterator[None]:
    """Snakemake would wrap an exception in a traceback."""
    try:
        yield
    except UserError as error:
        sys.exit(printable(f"Error: {error}"))
    except OSError as error:
        sys.exit(printable(f"Error: {error.filename or RESULTS}: {error.strerror or error}."))
    except KeyboardInterrupt:
        sys.exit(130)


class Session:
    def __init__(self, workflow: Any) -> None:
        gc.freeze()  # Snakemake's imports hold no garbage, and searching them is slow.
        self.workflow = Workflow(workflow)
        self._steps: set[str] = set()
        self._wanted: outcome.Jobs = set()
        with plain_errors():
            self._config = self._read_config()
            self.study = parse_study(self._config)
            self._planned = Planned(self.study)
            self._ledger = Ledger(self._planned.or_none)
            if self.workflow.is_main_process:
                self._check_files()
                ALWAYS_NEW.mkdir(parents=True, exist_ok=True)
                os.utime(ALWAYS_NEW)
        self.workflow.around_execution(self._execute, self._is_up_to_date)

    def _read_config(self) -> dict[str, Any]:
        if not self.workflow.is_main_process and FROZEN_CONFIG.exists():
            # A cluster job runs with the config of the run that queued it, edits or not.
            return json.loads(FROZEN_CONFIG.read_bytes())
        config = read_configs(self.workflow.config_files())
        update_config(config, self.workflow.config_overrides())
        return config

    def _check_files(self) -> None:
        for name, analysis in self.study.analyses.items():
            self._planned.settings("fetch_data", {"analysis": name})
            new_rows_checksum(name, analysis)
            if "stan" in analysis.engines:
                self._planned.settings("inspect_program", {"analysis": name})

    def param(self, step: str) -> Callable[[Any], str]:
        self._steps.add(step)

        def of(wildcards: Any) -> str:
            self._wanted.add((step, *wildcards))
            with plain_errors():
                return self._planned.settings(step, dict(wildcards.items()))

        return of

    def due(self, step: str) -> Callable[[Any], Any]:
        """An input that is newer than any output, unless the ledger vouches for the outputs."""

        def of(wildcards: Any) -> Any:
            self.param(step)(wildcards)
            is_due = self._is_up_to_date(step, dict(wildcards.items())) is False
            return str(ALWAYS_NEW) if is_due else ancient(str(ALWAYS_NEW))

        return of

    def _is_up_to_date(self, step: str, wildcards: Names) -> bool | None:
        is_ours_to_say = self.workflow.is_main_process and step in self._steps
        return self._ledger.vouches_for(step, wildcards) if is_ours_to_say else None

    def _execute(self, execution: Execution) -> None:
        is_main = self.workflow.is_main_process
        with plain_errors(), ExitStack() as held:
            if is_main:
                held.enter_context(self._guarding_results())
            if execution.runs_scripts_here:
                held.callback(warm.stop)
                held.enter_context(scripts_run_by(warm.start()))
            has_succeeded = execution.run(self._steps, self._clear_outputs, self._has_failed_fits)
        if is_main:
            failures = outcome.failures(self._wanted, self._ledger)
            outcome.show([*outcome.answers(self._wanted, self._ledger), *failures])
            outcome.show([] if has_succeeded else outcome.job_errors())
            has_succeeded &= not failures
        if not has_succeeded:
            sys.exit(1)

    def _has_failed_fits(self) -> bool:
        """Snakemake counts a fit that recorded its failure as done."""
        ledger = Ledger(self._planned.or_none)
        return self.workflow.is_main_process and bool(outcome.failures(self._wanted, ledger))

    @contextmanager
    def _guarding_results(self) -> Iterator[None]:
        with locked_results():
            self._write_run_state()
            stated = [analysis.options.data.source for analysis in self.study.analyses.values()]
            take_in_downloads(self._ledger.records.values(), stated)
            self._set_aside()
            try:
                yield
            finally:
                self._ledger = Ledger(self._planned.or_none)
                self._set_aside()
                outcome.show(list(tell_moves()))

    def _write_run_state(self) -> None:
        shutil.rmtree(ERRORS, ignore_errors=True)
        FROZEN_CONFIG.touch(0o600)
        FROZEN_CONFIG.write_text(json.dumps(self._config, default=str))
        copies = {name: RESULTS / name / "data/source" for name in self.study.analyses}
        forced = [
            name
            for name, copy in copies.items()
            if self.workflow.is_forced("fetch_data", [copy, copy.with_suffix(".json")])
        ]
        FORCED_DOWNLOADS.write_text(json.dumps(forced))

    @cached_property
    def _sources(self) -> set[Path]:
        return sources(self.study)

    def _set_aside(self) -> None:
        moved = set_aside(self._ledger, self._sources)
        folders = {path.parts[1] for path in moved if len(path.parts) > 2}
        for name in sorted(folders - self.study.analyses.keys()):
            print(f"'{name}' is not in the config: its results are now in {OUTDATED / name}.")

    def _clear_outputs(self, step: str, outputs: list[Path]) -> None:
        for path in outputs:
            if path.resolve() in self._sources:
                raise UserError(
                    f"the config reads {path}, where {step} writes its result. "
                    f"Move the file out of {RESULTS}/, and give its new path in the config."
                )
            keep_if_foreign(path)
