import signal

import pytest
from filelock import FileLock
from hypothesis import settings
from support.study import Study

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path / "study")


@pytest.fixture(scope="session")
def once(tmp_path_factory, worker_id):
    """Builds a study once, however many workers ask for it. Tests must not change it."""
    root = tmp_path_factory.getbasetemp()
    root = root if worker_id == "master" else root.parent

    def built(name, build):
        study, output = Study(root / name), root / f"{name}.output"
        with FileLock(root / f"{name}.lock"):
            if not output.exists():
                build(study)
                output.write_text(study.output)
        study.output = output.read_text()
        return study

    return built


@pytest.fixture(scope="session")
def shipped(once):
    return once("shipped", lambda study: study.as_shipped().run())


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would the runs that the tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
