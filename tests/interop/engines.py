"""How each other engine reads and writes a partitioned table. Polars runs in a process of its own, for its versions."""

import datetime as dt
import functools
import io
import os
import subprocess
import sys
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.fs

SCHEMA = pa.schema(
    [
        ("id", pa.int64()),
        ("shop", pa.string()),
        ("day", pa.date32()),
        ("hour", pa.timestamp("us", "UTC")),
        ("amount", pa.decimal128(12, 2)),
        ("weight", pa.float64()),
        ("tags", pa.list_(pa.float32())),
    ]
)
HOUR = dt.datetime(2024, 3, 4, 9, 30, tzinfo=dt.UTC)
# Each as SQL and as an expression of pyarrow's. driver.rs has them too.
FILTERS = {
    "all": ("true", ds.scalar(True)),
    "shop": ("shop = 'München'", ds.field("shop") == "München"),
    "day": ("day >= date '2024-03-05'", ds.field("day") >= dt.date(2024, 3, 5)),
    "hour": ("hour > timestamp '2024-03-04 09:30:00'", ds.field("hour").cast(SCHEMA.field("hour").type) > HOUR),
    "weight": ("weight <= 0", ds.field("weight") <= 0),
}


def s3_options() -> dict[str, str]:
    """The loopback server and its test credentials, so that no client looks for others."""
    endpoint = os.environ["AWS_ENDPOINT_URL_S3"]
    assert endpoint.startswith("http://127.0.0.1:")
    keys = {name.lower(): os.environ[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION")}
    return {"aws_endpoint_url": endpoint, "aws_allow_http": "true", **keys}


def storage_options(table: str) -> dict[str, str] | None:
    return s3_options() if table.startswith("s3:") else None


def file_system(table: str) -> tuple[Any, str]:
    """For pyarrow, with the table's path in it."""
    if table.startswith("s3:"):
        options = s3_options()
        return pyarrow.fs.S3FileSystem(
            endpoint_override=options["aws_endpoint_url"],
            region=options["aws_region"],
            access_key=options["aws_access_key_id"],
            secret_key=options["aws_secret_access_key"],
        ), table.removeprefix("s3://")
    if table.startswith("hdfs:"):
        return pyarrow.fs.PyFileSystem(pyarrow.fs.FSSpecHandler(hdfs())), "/" + table.split("/", 3)[3]
    return pyarrow.fs.LocalFileSystem(), table


def hdfs() -> Any:
    from hdfs_native.fsspec import HdfsFileSystem

    return HdfsFileSystem(host="127.0.0.1", port=int(os.environ["ARROWSET_TEST_HDFS"].rsplit(":", 1)[1]))


def duckdb_for(table: str) -> Any:
    """Stores go through fsspec, since DuckDB would download its own extension for them."""
    import duckdb
    from fsspec.implementations.arrow import ArrowFSWrapper

    db = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
    db.execute("set timezone = 'UTC'")
    if table.startswith("s3:"):
        db.register_filesystem(type("S3", (ArrowFSWrapper,), {"protocol": "s3"})(file_system(table)[0]))
    elif table.startswith("hdfs:"):
        db.register_filesystem(hdfs())
    return db


@functools.cache
def spark() -> Any:
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        # HADOOP_CONF_DIR would make a bare path one on HDFS.
        "spark.hadoop.fs.defaultFS": "file:///",
        "spark.ui.enabled": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
    }
    return SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()


def partitioning(keys: list[str]) -> Any:
    """pyarrow takes a timestamp with no zone only for one without."""
    fields = [(key, pa.timestamp("us") if key == "hour" else SCHEMA.field(key).type) for key in keys]
    return ds.partitioning(pa.schema(fields), flavor="hive")


def read(engine: str, table: str, keys: list[str], name: str) -> pa.Table:
    """The rows that meet the filter of that name."""
    sql, expression = FILTERS[name]
    match engine:
        case "duckdb":
            # DuckDB takes a timestamp key for a string, in its own tables too.
            types = ", hive_types = {hour: timestamp}" if "hour" in keys else ""
            return (
                duckdb_for(table).sql(f"from read_parquet('{table}/**/*.parquet'{types}) where {sql}").to_arrow_table()
            )
        case "pyarrow":
            store, path = file_system(table)
            return ds.dataset(path, filesystem=store, partitioning=partitioning(keys)).to_table(filter=expression)
        case "spark":
            sales = spark().read.parquet(table)
            assert dict(sales.dtypes).get("hour") != "string"
            return sales.where(sql).toArrow()
        case "deltalake":
            from deltalake import DeltaTable, QueryBuilder

            query = QueryBuilder().register("sales", DeltaTable(table, storage_options=storage_options(table)))
            return pa.table(query.execute(f"select * from sales where {sql}").read_all())
    path = os.environ["OLD_POLARS"] if engine == "old polars" else ""
    command = [sys.executable, "-B", __file__, table, name]
    output = subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, stdout=subprocess.PIPE, check=True)
    return pa.ipc.open_stream(output.stdout).read_all()


def write(engine: str, rows: pa.Table, table: str, keys: list[str]) -> None:
    match engine:
        case "duckdb":
            duckdb_for(table).from_arrow(rows).write_parquet(table, partition_by=keys)
        case "pyarrow":
            store, path = file_system(table)
            ds.write_dataset(
                rows, path, filesystem=store, format="parquet", partitioning=keys, partitioning_flavor="hive"
            )
        case "spark":
            spark().createDataFrame(rows).write.partitionBy(*keys).parquet(table)
        case "deltalake":
            from deltalake import write_deltalake

            write_deltalake(table, rows, partition_by=keys, storage_options=storage_options(table))
        case "polars":
            import polars as pl

            pl.DataFrame(rows).write_parquet(table, partition_by=keys, storage_options=storage_options(table))


def read_with_polars(table: str, name: str) -> None:
    import polars as pl

    conditions = {
        "all": pl.lit(True),
        "shop": pl.col("shop") == "München",
        "day": pl.col("day") >= dt.date(2024, 3, 5),
        "hour": pl.col("hour").dt.replace_time_zone("UTC") > HOUR,
        "weight": pl.col("weight") <= 0,
    }
    stream = io.BytesIO()
    sales = pl.scan_parquet(table + "/", hive_partitioning=True, storage_options=storage_options(table))
    sales.filter(conditions[name]).collect().write_ipc_stream(stream)
    sys.stdout.buffer.write(stream.getvalue())


if __name__ == "__main__":
    read_with_polars(*sys.argv[1:])
