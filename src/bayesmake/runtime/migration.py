"""Takes the downloads of version 0.1.0, which had no store, into the store.

Its ledger holds only a checksum of each job's settings. A download is filed under a URL when
settings with that URL give the same checksum, so never under one that it did not come from.
"""

import ast
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from bayesmake.data.sources import is_url, shown
from bayesmake.runtime.checksums import digest, sha256
from bayesmake.runtime.downloads import Downloads
from bayesmake.runtime.fingerprints import installed_version
from bayesmake.runtime.folders import RESULTS, STATE
from bayesmake.runtime.ledger import Record

LIBRARIES = ("numpy", "pyarrow", "scipy")
CODE = (
    "140d848932eb564d0ce693a6262645c8354619835b15f73f8b1ad757230a27e8",
    "354ea3e2063cc6fcbcccd91f8b31966aa54a2477cd5d3f8622af9d18a02bb094",
    "3b47f9821992c8e40f9bc46c13687a045154bf6f462aa9207dc923deac8e8706",
    "4a7ecb3fac0362c74dc9c9955a153c6744790b0c4d13784f2e484e5e10f26574",
    "5070adddce87408b10a73bea26b03331b7bbac34bca2a567ebdeadd3c8bf881e",
    "54af4cd3245604c05d0df61b82459526ce5e83f4a4ffb6c6d345c30021d57111",
    "5b4f7068d0a505c18f294bc2a7558ebbdd015b412d3beda1ec53516137a29589",
    "6a13ff6d90d8c3aa6cbdffc174bb20b93f8917466a2886ecafe2019963473e44",
    "7647a3f467d2f07cd760fa33577b29c74c23bdee5ffe393d0a6fe15a8322652e",
    "828e20a6194a653d1fba7aef2f6630149e2e9ac40713113dc6d864e841c89d6a",
    "d165b588ac1add8e5dc6082a877c085af4eb94f944aaec75152d23faeb357b7b",
    "e8d93aa6b55e4f5f530f1eff45f41898ab4730d3265fe6033234ffa5a9c34145",
    "f9fdc322d38803390d27bc5aab6f540727122b952c0d1e6128d73a18928d7c10",
)
"""The SHA-256 of that version's fetch_data.py and of the modules that it imported."""


def take_in_downloads(records: Iterable[Record], sources: list[str]) -> None:
    copies = [
        (path, record)
        for record in records
        if record["step"] == "fetch_data" and "sha256" not in record
        if (path := Path(record["output"])).name == "source" and path.is_file()
    ]
    if not copies:
        return
    recorded, codes = list(_settings_in_snakemakes_records()), _code_checksums()
    for path, record in copies:
        checksum = sha256(path)
        job = {key: record[key] for key in ("step", "wildcards", "settings", "inputs")}
        if digest([job, checksum]) != record["key"]:
            continue  # The copy was edited.
        rebuilt = (
            json.dumps({"address": digest(url), "code": code, "sha256": stated, "url": shown(url)})
            for url, code, stated in product(filter(is_url, sources), codes, (None, checksum))
        )
        for settings in {*recorded, *rebuilt}:
            if digest(settings) == record["settings"]:
                Downloads(json.loads(settings)["address"]).take_in(path)


def _settings_in_snakemakes_records() -> Iterator[str]:
    """A copied study may lack these, but they also cover URLs that the config no longer has."""
    for file in (STATE.parent / "metadata").rglob("*"):
        with suppress(OSError, ValueError, LookupError):
            job = json.loads(file.read_bytes())
            if job["rule"] == "fetch_data" and '"address":' in job["params"][0]:
                yield ast.literal_eval(job["params"][0])


def _code_checksums() -> list[str]:
    environments = [{name: installed_version(name) for name in LIBRARIES}]
    with suppress(OSError, ValueError, LookupError):
        used = json.loads((RESULTS / "provenance.json").read_bytes())["versions"]
        environments.append({name: used[name] for name in LIBRARIES})
    return [digest([*CODE, *map(" ".join, versions.items())]) for versions in environments]
