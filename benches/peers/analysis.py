"""The `analysis` suite in the forms that Polars and DataFusion have for it, where DuckDB's SQL will not do."""

from pathlib import Path
from typing import Any

LazyFrame = Any

JSON_COLUMNS = {"id": "bigint", "symbol": "varchar", "time": "timestamptz", "price": "double", "size": "int"}

# DataFusion has no as-of join, and for a band it compares every pair, which would take hours.
DATAFUSION_LACKS = ["analysis/as_of", "analysis/band_join"]
# The others are DuckDB's text.
DATAFUSION = {
    "analysis/lists": """select id, array_has(items, 7), coalesce(array_sum(items), 0),
        array_slice(array_sort(items), 1, 3), array_transform(array_filter(items, x -> x > 500), x -> x * 2)
        from baskets""",
    "analysis/pivot": f"select id6, {', '.join(f'sum(v3) filter (where v2 = {n}) as v{n}' for n in range(1, 16))} "
                      "from events group by id6",
    "analysis/zones": """select date_trunc('day', time at time zone 'America/New_York') as day,
        date_part('hour', time at time zone 'Europe/Berlin') as hour, count(*), sum(size) from trades group by 1, 2""",
}


def polars_read_json(data: Path) -> LazyFrame:
    import polars as pl

    # Its JSON reader's own parsing of timestamps takes over ten times as long.
    schema = {**pl.read_parquet_schema(data / "trades.parquet"), "time": pl.String}
    rows = pl.scan_ndjson(data / "trades.jsonl", schema=schema)
    return rows.with_columns(pl.col("time").str.to_datetime("%+", time_unit="us"))


def polars_query(name: str, tables: dict[str, LazyFrame]) -> LazyFrame:
    import polars as pl

    price, time, items = pl.col("price"), pl.col("time"), pl.col("items").list
    totals = [pl.len(), pl.col("size").cast(pl.Int64).sum()]
    match name:
        case "rolling":
            mean = price.rolling_mean(100, min_samples=1).over("symbol", order_by="time")
            high = price.rolling_max_by("time", "24h", closed="both").over("symbol")
            return tables["trades"].select("id", mean=mean, high=high)
        case "as_of":
            # No engine is told that the tables are in order.
            trades, quotes = tables["trades"].sort("time"), tables["quotes"].sort("time")
            return trades.join_asof(quotes, on="time", by="symbol", check_sortedness=False).select("id", "bid")
        case "band_join":
            pairs = tables["trades"].join_where(tables["bands"], price >= pl.col("low"), price <= pl.col("high"))
            return pairs.group_by("band").agg(totals)
        case "pivot":
            return tables["events"].pivot("v2", list(range(1, 16)), index="id6", values="v3", aggregate_function="sum")
        case "rollup":
            keys, sums = ["id1", "id2", "id4"], [pl.col("len").sum(), pl.col("v3").sum()]
            finest = tables["events"].group_by(keys).agg(pl.len(), pl.col("v3").sum()).cache()
            coarser = [finest.group_by(keys[:count]).agg(sums) for count in (2, 1)]
            return pl.concat([finest, *coarser, finest.select(sums)], how="diagonal")
        case "zones":
            day = time.dt.convert_time_zone("America/New_York").dt.truncate("1d")
            hour = time.dt.convert_time_zone("Europe/Berlin").dt.hour()
            return tables["trades"].group_by(day=day, hour=hour).agg(totals)
        case "lists":
            doubled = items.filter(pl.element() > 500).list.eval(pl.element() * 2)
            return tables["baskets"].select(
                "id", has_seven=items.contains(7), total=items.sum(), lowest=items.sort().list.head(3), doubled=doubled)
    raise ValueError(f"unknown workload {name}")
