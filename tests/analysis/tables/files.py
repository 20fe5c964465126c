"""Small files, as an upload would bring them."""

import io
import zipfile

import openpyxl


def upload(content, name="file.csv"):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    file.name = name
    return file


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    book.save(buffer)
    return upload(buffer.getvalue(), "file.xlsx")


def zipped(**files):
    """Each keyword is a CSV file's name."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(f"{name}.csv", content)
    return upload(buffer.getvalue(), "file.zip")
