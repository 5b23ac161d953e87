"""Where a peer does not take a query as it stands in the `.sql` files."""

from collections.abc import Callable
from typing import Any

Tables = dict[str, Any]


def for_duckdb(sql: str) -> str:
    return sql.replace("octet_length(", "strlen(")


def for_clickhouse(sql: str) -> str:
    return sql.replace("\\", "\\\\")


def referer_hosts(tables: Tables) -> Any:
    import polars as pl

    referer = pl.col("referer")
    host = referer.str.replace(r"^https?://(?:www\.)?([^/]+)/.*$", "$1")
    hosts = tables["hits"].filter(referer != "").group_by(k=host)
    figures = hosts.agg(l=referer.str.len_bytes().mean(), c=pl.len(), r=referer.min())
    return figures.filter(pl.col("c") > 5000).sort("l", "k", descending=[True, False]).head(25)


POLARS_FRAMES: dict[str, Callable[[Tables], Any]] = {"clickbench/q28": referer_hosts}
