"""The reader of each file extension."""

from surveyrisk.data.readers.delimited import DelimitedReader
from surveyrisk.data.readers.excel import ExcelReader
from surveyrisk.data.readers.labelled import READSTAT_FORMATS, LabelledReader
from surveyrisk.data.readers.parquet import ParquetReader
from surveyrisk.data.readers.reader import Reader

READERS: dict[str, type[Reader]] = {
    **dict.fromkeys(READSTAT_FORMATS, LabelledReader),
    **dict.fromkeys((".parquet", ".pq"), ParquetReader),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), ExcelReader),
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), DelimitedReader),
}
