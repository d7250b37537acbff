"""`bayesmake clean`: frees the fits and the out-of-date results that the config does not use."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from bayesmake.config.parse import parse_study
from bayesmake.config.study import Study
from bayesmake.numerals import counted, listing
from bayesmake.runtime import ledger, plan
from bayesmake.runtime.folders import FITS, KEPT, OUTDATED, RESULTS, STORE, locked_results
from bayesmake.runtime.settings import Planned, read_configs


def clean(config_files: list[Path], is_dry_run: bool) -> Iterator[str]:
    """In the study's folder. Yields what to tell the user."""
    study = parse_study(read_configs(config_files))
    if not RESULTS.exists():
        yield "There are no results here, so there is nothing to free."
        return
    with locked_results():
        records, fits = ledger.Ledger(Planned(study).or_none), list(FITS.glob("*/"))
        yield f"The store holds {_count(fits)} ({_size(fits)})."
        yield f"Downloads ({_size([STORE / 'downloads'])}) and {KEPT} ({_size([KEPT])}) stay."
        if unknown := [name for name in study.analyses if not _is_fitted(study, name, records)]:
            yield (
                f"Nothing was freed: {listing(unknown[:5])} has Stan fits still to make, which the "
                "store may hold. Run `bayesmake run fits priors`, and mend or remove any analysis "
                "that stops with an error."
            )
            return
        used = {
            Path(file).parent
            for output, record in records.records.items()
            if records.is_current(output)
            for file in record.get("stored", [])
        }
        unused, outdated = [fit for fit in fits if fit not in used], list(_outdated(study))
        yield (
            f"{'Would free' if is_dry_run else 'Freed'} {_count(unused)} "
            f"({_size(unused)}) and {counted(len(outdated), 'out-of-date result')} "
            f"({_size(outdated)})."
        )
        if not is_dry_run:
            _remove(unused, outdated)


def _is_fitted(study: Study, name: str, records: ledger.Ledger) -> bool:
    analysis = study.analyses[name]
    cases = [it for it in plan.cases(name, analysis) if "stan" in analysis.engines_for(it["prior"])]
    shards = [{"shard": str(shard)} for shard in range(plan.sampling_shards(analysis))]
    jobs = [("sample_posterior", case | shard) for case in cases for shard in shards]
    jobs += [("sample_prior", case) for case in cases if plan.is_own_program(analysis)]
    return all(records.vouches_for(*job) for job in jobs)


def _outdated(study: Study) -> Iterator[Path]:
    """Only a job's own bytes. A copy of a data file may be the last one, so it stays."""
    sources = plan.sources(study)
    for path in OUTDATED.rglob("*"):
        is_data = path.parts[-2:] == ("data", "source") or path.resolve() in sources
        if path.is_file() and not is_data and not ledger.is_foreign(path):
            yield path


def _remove(fits: list[Path], files: list[Path]) -> None:
    for folder in fits:
        shutil.rmtree(folder)
    for path in files:
        path.unlink()
        ledger.forget(path)
        with suppress(OSError):
            os.removedirs(path.parent)


def _count(fits: list[Path]) -> str:
    """A key's folder is empty if Stan refused the fit or was stopped."""
    return counted(sum(any(folder.glob("*.h5")) for folder in fits), "fit")


def _size(paths: Iterable[Path]) -> str:
    files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    return f"{sum(file.stat().st_size for file in files) / 1e6:,.1f} MB"
