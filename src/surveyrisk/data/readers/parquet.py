"""The reader of Parquet files."""

from collections.abc import Iterator, Sequence

import pandas as pd
import pyarrow as pa

from surveyrisk.data.readers.reader import Reader, compute_batch_size


class ParquetReader(Reader):
    def read_header(self) -> None:
        from pyarrow import parquet

        with parquet.ParquetFile(self.path) as file:
            self.header = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
            self.row_count = file.metadata.num_rows

    def iter_batches(self, column_indices: Sequence[int]) -> Iterator[pd.DataFrame]:
        from pyarrow import parquet

        names = [self.header[index] for index in column_indices]
        with parquet.ParquetFile(self.path) as file:
            for batch in file.iter_batches(compute_batch_size(len(names)), columns=names):
                # As floats, long ids would lose digits.
                nullable_integers = {pa.int64(): pd.Int64Dtype(), pa.int32(): pd.Int32Dtype()}
                yield batch.to_pandas(ignore_metadata=True, types_mapper=nullable_integers.get)[names]
