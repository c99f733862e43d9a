import openpyxl
import pytest

import evenhand as eh


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "chart.csv"
        path.unlink(missing_ok=True)  # Some file systems wait for the disk to overwrite a file.
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(file):
    """Read text as a game. A semicolon followed by a space ends a line, to keep cases short."""
    return lambda text, **options: eh.read_game(file(text.replace("; ", "\n")), **options)


@pytest.fixture
def workbook(tmp_path):
    def write(corner=(1, 1), number_format="General", **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, lines in sheets.items():
            sheet = book.create_sheet(title)
            for i, line in enumerate(lines, corner[0]):
                for j, value in enumerate(line, corner[1]):
                    cell = sheet.cell(i, j, value)
                    if isinstance(value, float):
                        cell.number_format = number_format
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write
