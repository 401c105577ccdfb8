import pytest

from support.leases import COLUMNS, write_leases


@pytest.fixture
def leases(tmp_path):
    return write_leases(tmp_path / "leases")


@pytest.fixture
def reviewed(open_book, leases):
    """A book whose thread "t" holds a review of the leases."""
    book = open_book()
    book.review(COLUMNS, sources=[leases], thread_id="t")
    return book
