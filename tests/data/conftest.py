import pytest

from bayesmake.data.reading import Request, read_table


@pytest.fixture
def read(tmp_path):
    def read(content, numbers=("y",), **options):
        path = tmp_path / "copy"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, "x.csv", Request(numbers=numbers, **options))

    return read
