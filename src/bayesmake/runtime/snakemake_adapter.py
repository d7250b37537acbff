"""All that leans on the internals of Snakemake and of its Slurm plugin.

tests/workflow/test_snakemake_adapter.py tries each assumption; pyproject.toml allows only the
versions that have passed. Snakemake's public means fall short in these ways:

- A Snakefile has one `onstart`, `onsuccess` and `onerror`, which belong to the study. They are also
  skipped with `--no-hooks`, and when there is nothing to do.
- Logger and executor plugins are chosen on the command line, which a Snakefile cannot reach.
- A final rule runs only for the targets that name it.
- `ancient` inputs also hide that an earlier job is about to run.

Snakemake is imported late, so that `bayesmake run` can start its workers first.
"""

import logging
import math
import sys
import threading
from collections.abc import Callable, Container, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

JOBS_FAILED = "At least one job did not complete successfully."
Verdict = Callable[[str, dict[str, str]], bool | None]
"""From a job's rule and wildcards: whether its outputs are up to date, or None for no opinion."""


@contextmanager
def _replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


def scripts_run_by(python: Path | None) -> AbstractContextManager[None]:
    """Snakemake starts a rule's script with `sys.executable`."""
    return _replaced(sys, "executable", str(python or sys.executable))


def folder_and_snakefiles(arguments: list[str]) -> tuple[Path, list[Path]]:
    """The folder that a command line works in, and where a Snakefile may be in it."""
    from snakemake.cli import get_argument_parser
    from snakemake.common import SNAKEFILE_CHOICES

    folder = Path(get_argument_parser().parse_known_args(arguments)[0].directory or ".")
    return folder, [folder / name for name in SNAKEFILE_CHOICES]


def run_snakemake(arguments: list[str], log_filter: logging.Filter | None) -> None:
    from snakemake.cli import main
    from snakemake.logging import logger

    if log_filter:
        logger.addFilter(log_filter)
    main(arguments)


class Workflow:
    """The `workflow` that Snakemake gives to a Snakefile."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow

    @property
    def is_main_process(self) -> bool:
        """Cluster jobs and `run:` rules read the Snakefile again, in processes of their own."""
        return self._workflow.is_main_process

    def config_files(self) -> list[Path]:
        return list(map(Path, self._workflow.overwrite_configfiles or []))

    def config_overrides(self) -> dict[str, Any]:
        return self._workflow.config_settings.config or {}

    def is_forced(self, rule: str, outputs: list[Path]) -> bool:
        """By the user, and not because an interrupt left the job incomplete."""
        asked = self._workflow.dag_settings
        names = {*asked.forcerun, *(asked.targets if asked.forcetargets else ())}
        files = {Path(name).absolute() for name in names}
        return asked.forceall or rule in names or any(p.absolute() in files for p in outputs)

    def run_in_place_on_a_node(self) -> None:
        """A cluster job would otherwise start srun, Snakemake and Python anew for each rule."""
        if self._workflow.remote_exec:
            self._workflow.localrules(*(rule.name for rule in self._workflow.rules))

    def around_execution(self, wrapper: Callable[["Execution"], None], verdict: Verdict) -> None:
        """Hands over any run that is not a dry run, before Snakemake has looked at a file."""
        execute = self._workflow.execute

        def wrapped(**arguments: Any) -> None:
            with _dates_overruled(verdict):
                if arguments["executor_plugin"].common_settings.dryrun_exec:
                    execute(**arguments)
                else:
                    wrapper(Execution(self._workflow, execute, arguments))

        self._workflow.execute = wrapped


@contextmanager
def _dates_overruled(verdict: Verdict) -> Iterator[None]:
    """Snakemake goes by files' dates, which a copy, a clone or a reinstall shuffles."""
    from snakemake.jobs import Job

    oldest_output, older_than_script = Job.output_mintime, Job.outputs_older_than_script_or_notebook

    async def overruled_date(job: Any) -> float | None:
        date, is_sound = await oldest_output.fget(job), verdict(job.rule.name, job.wildcards_dict)
        if date is None or is_sound is None:
            return date
        return math.inf if is_sound else 1.0  # Snakemake takes 0 for no date.

    async def unless_judged(job: Any) -> Any:
        if verdict(job.rule.name, job.wildcards_dict) is None:
            async for output in older_than_script(job):
                yield output

    with (
        _replaced(Job, "output_mintime", property(overruled_date)),
        _replaced(Job, "outputs_older_than_script_or_notebook", unless_judged),
    ):
        yield


class Execution:
    def __init__(self, workflow: Any, execute: Callable[..., None], arguments: dict[str, Any]):
        self._workflow, self._execute, self._arguments = workflow, execute, arguments

    @property
    def runs_scripts_here(self) -> bool:
        is_local = self._arguments["executor_plugin"].common_settings.local_exec
        return self._workflow.remote_exec or (is_local and self._workflow.is_main_process)

    def run(
        self,
        steps: Container[str],
        before_deletion: Callable[[str, list[Path]], None],
        has_failed: Callable[[], bool],
    ) -> bool:
        """Whether every job succeeded.

        Snakemake deletes a job's outputs before the job and after its failure: for `steps`,
        `before_deletion` comes first. If `has_failed`, the study's `onerror` runs, not `onsuccess`.
        """
        from snakemake.exceptions import WorkflowError
        from snakemake.jobs import Job

        def announced(method: str) -> AbstractContextManager[None]:
            delete = getattr(Job, method)

            async def announce(job: Any, *arguments: Any) -> None:
                if job.rule.name in steps:
                    before_deletion(job.rule.name, list(map(Path, job.output)))
                await delete(job, *arguments)

            return _replaced(Job, method, announce)

        onsuccess, onerror = self._workflow._onsuccess, self._workflow._onerror
        self._workflow._onsuccess = lambda log: (onerror if has_failed() else onsuccess)(log)
        settings = self._arguments["executor_settings"]
        polls_squeue = getattr(settings, "status_command", None) == "squeue"
        polling = _slurm_jobs_never_lost(steps) if polls_squeue else nullcontext()
        with announced("remove_existing_output"), announced("cleanup"), polling:
            try:
                self._execute(**self._arguments)
            except WorkflowError as error:
                if str(error) != JOBS_FAILED:
                    raise
                return False
            finally:
                _cancel_scheduler_timers()
        return True


def _cancel_scheduler_timers() -> None:
    """Each would wake a scheduler that has ended, and Python waits for it before it exits."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer) and "JobScheduler" in repr(thread.function):
            thread.cancel()


def _slurm_jobs_never_lost(steps: Container[str]) -> AbstractContextManager[None]:
    """The plugin waits for ever for a job that squeue has forgotten, or after a failed query."""
    import snakemake_executor_plugin_slurm as plugin

    check, query = plugin.Executor.check_active_jobs, plugin.query_job_status

    def if_forgotten(job: Any) -> str:
        # On UNKNOWN, the outputs decide. Those of other rules than ours might be half-written.
        return "UNKNOWN" if all(rule in steps for rule in job.rules) else "FAILED"

    async def check_active_jobs(executor: Any, active: list[Any]) -> Any:
        async def states(_command: str, logger: Any) -> tuple[dict[str, str], float]:
            # The plugin may have chosen sacct, which needs accounting. --all: hidden partitions.
            command = f"{plugin.query_job_status_squeue(executor.run_uuid)} --all"
            listed, seconds = await query(command, logger)
            if listed is None:
                return {}, 0.0
            # squeue lists the waiting tasks of an array under one name.
            single = (each for each in active if "_" not in each.external_jobid)
            return {e.external_jobid: if_forgotten(e.job) for e in single} | listed, seconds

        with _replaced(plugin, "query_job_status", states):
            async for unfinished in check(executor, active):
                yield unfinished

    return _replaced(plugin.Executor, "check_active_jobs", check_active_jobs)
