"""A web analytics log in the image of ClickBench's `hits`: its 105 columns, and about its skew and string lengths.

As there, the rows are in the order of site, day, user and time, about a fifth of the URLs and users are distinct, and
most rows have no search phrase.
"""

import numpy as np
import polars as pl

LATIN, CYRILLIC = "abcdefghijklmnopqrstuvwxyz", "абвгдежзиклмнопрстуфхцчшыэюя"
SITES = 6500
# The queries ask for this site, and for one user, referer and URL by these numbers.
WATCHED_SITE, WATCHED_USER = 62, 435090932899640449
WATCHED_REFERER, WATCHED_URL = 3594120000172545465, 2868770270353813622
JULY_2013 = 15887

# Columns that only `select *` reads, each with the number of its values.
OTHER_INTEGERS = {
    pl.Int16: """java_enable 2 good_event 1 counter_class 2 os 90 user_agent 80 referer_category_id 2000
        url_category_id 1500 resolution_height 1000 resolution_depth 8 flash_major 12 flash_minor 10 net_major 5
        net_minor 6 user_agent_major 60 cookie_enable 2 javascript_enable 2 is_mobile 2 client_time_zone 26
        silverlight_version1 6 silverlight_version2 3 silverlight_version4 2 is_not_bounce 2 is_old_counter 1 is_event 2
        is_parameter 2 with_hash 2 age 6 sex 3 income 4 interests 9000 robotness 250 history_length 600 http_error 1
        social_source_network_id 8 param_currency_id 1 has_gclid 2
        is_artifical 2""",
    pl.Int32: """referer_region_id 400 url_region_id 300 ip_network_id 60000 silverlight_version3 50 code_version 90
        h_id 4000000 remote_ip 400000 window_name 3000 opener_name 2 send_timing 9000 dns_timing 4000
        connect_timing 6000 response_start_timing 9000 response_end_timing 9000 fetch_timing 9000 cl_id 20""",
    pl.Int64: "f_uniq_id 700000 param_price 2",
}
OTHER_STRINGS = """flash_minor2 200 user_agent_minor 150 params 2 page_charset 12 original_url 400000 hit_color 5
    browser_language 60 browser_country 200 social_network 1 social_action 1 social_source_page 2000 param_order_id 2
    param_currency 1 openstat_service_name 40 openstat_campaign_id 900 openstat_ad_id 5000 openstat_source_id 900
    utm_source 400 utm_medium 200 utm_campaign 1500 utm_content 2000 utm_term 4000 from_tag 200"""


def pairs(listed: str) -> list[tuple[str, int]]:
    words = listed.split()
    return list(zip(words[::2], map(int, words[1::2]), strict=True))


def scrambled(ids: np.ndarray, salt: int) -> np.ndarray:
    """A number below 2^63 that looks random, and is the same for the same id."""
    return (pl.Series(ids, dtype=pl.Int64).hash(salt) // 2).cast(pl.Int64).to_numpy()


def skewed(ids: np.ndarray, salt: int, values: int, power: float = 4) -> np.ndarray:
    """For each id a number below `values`, of which the small ones are the most common."""
    return np.asarray((scrambled(ids, salt) / 2**63) ** power * values, dtype=np.int64)


def mostly_zero(ids: np.ndarray, salt: int, share: float, values: int) -> np.ndarray:
    return np.where(scrambled(ids, salt) / 2**63 < share, 1 + skewed(ids, salt + 1, values), 0)


def vocabulary(rng: np.random.Generator, letters: str, rare_word: str) -> pl.Series:
    words = ["".join(rng.choice(list(letters), size)) for size in rng.integers(3, 11, 30_000)]
    words[3000] = rare_word
    return pl.Series(words)


def texts(ids: np.ndarray, salt: int, words: pl.Series, most_words: int, separator: str) -> pl.Series:
    """For each id some words, and none for the id 0."""
    distinct, positions = np.unique(ids, return_inverse=True)
    counts = 1 + skewed(distinct, salt, most_words, 1.5)
    columns = [pl.when(pl.Series(counts > i)).then(words.gather(skewed(distinct, salt + 1 + i, len(words), 2)))
               for i in range(most_words)]
    joined = pl.concat_str(columns, separator=separator, ignore_nulls=True)
    return pl.select(pl.when(pl.Series(distinct != 0)).then(joined).otherwise(pl.lit(""))).to_series().gather(positions)


def hits(rng: np.random.Generator, n: int) -> pl.DataFrame:
    row, visit = np.arange(n), np.cumsum(rng.random(n) < 0.22)
    site = np.where(skewed(visit, 1, 130, 1) == 0, WATCHED_SITE, 100 + skewed(visit, 2, SITES, 5))
    day = JULY_2013 + skewed(visit, 3, 31, 1)
    user = skewed(visit, 4, n // 2, 2)
    seconds = day * 86_400 + skewed(visit, 5, 84_000, 1) + rng.integers(0, 2400, n)
    visits = pl.DataFrame({"site": site, "day": day, "user": user, "seconds": seconds, "visit": visit})
    site, day, user, seconds, visit = (column.to_numpy() for column in visits.sort(visits.columns))

    page = 1 + site * n + skewed(visit * 2 + rng.integers(0, 2, n), 6, n // 25, 14)
    source = mostly_zero(visit * 2 + rng.integers(0, 2, n), 7, 0.81, n // 4)
    phrase = mostly_zero(visit * 4 + rng.integers(0, 4, n), 9, 0.13, n // 5)
    latin, cyrillic = vocabulary(rng, LATIN, "google"), vocabulary(rng, CYRILLIC, "Google")

    def urls(hosts: np.ndarray, ids: np.ndarray, salt: int) -> pl.Series:
        scheme = pl.Series(["http://", "http://www.", "https://"]).gather(skewed(hosts, salt, 3))
        whole = scheme + latin.gather(hosts % len(latin)) + ".ru/" + texts(ids, salt + 1, latin, 21, "/")
        return pl.select(pl.when(pl.Series(ids != 0)).then(whole).otherwise(pl.lit(""))).to_series()

    def with_watched(ids: np.ndarray, salt: int, watched: int) -> np.ndarray:
        commonest = pl.Series(ids[(site == WATCHED_SITE) & (ids != 0)]).mode().min()
        return np.where(ids == commonest, watched, scrambled(ids, salt))

    def flag(salt: int, share: float) -> np.ndarray:
        return mostly_zero(row, salt, share, 1)

    phone = mostly_zero(user, 11, 0.06, 160)
    narrow = {
        "is_refresh": flag(13, 0.07), "is_link": flag(15, 0.05), "is_download": flag(17, 0.005),
        "dont_count_hits": flag(19, 0.06), "adv_engine_id": mostly_zero(visit, 21, 0.006, 18),
        "resolution_width": 1024 + 8 * skewed(user, 23, 200), "mobile_phone": phone % 40,
        "search_engine_id": np.where(phrase != 0, 2 + skewed(visit, 24, 90, 8), 0),
        "trafic_source_id": skewed(visit, 25, 10, 2) - 1, "window_client_width": 900 + skewed(user, 26, 1000),
        "window_client_height": 500 + skewed(user, 27, 500),
    }
    columns = {
        "watch_id": scrambled(row, 28), "user_id": with_watched(user, 29, WATCHED_USER),
        "counter_id": site.astype(np.int32), "region_id": skewed(user, 30, 9000, 9).astype(np.int32),
        "client_ip": scrambled(user // 3, 31).astype(np.int32),
        "event_date": pl.Series(day, dtype=pl.Int32).cast(pl.Date),
        "url": urls(site, page, 100), "referer": urls(skewed(source, 32, 30_000), source, 200),
        "title": texts(page // 1000 + 1, 300, cyrillic, 20, " "), "search_phrase": texts(phrase, 400, cyrillic, 9, " "),
        "mobile_phone_model": texts(phone, 500, latin, 1, ""),
        "url_hash": with_watched(page, 33, WATCHED_URL), "referer_hash": with_watched(source, 34, WATCHED_REFERER),
        **{name: values.astype(np.int16) for name, values in narrow.items()},
    }
    for name, offset in {"event_time": 0, "client_event_time": 37, "local_event_time": 14_400}.items():
        columns[name] = pl.Series((seconds + offset) * 10**6).cast(pl.Datetime("us"))
    for dtype, listed in OTHER_INTEGERS.items():
        for name, values in pairs(listed):
            columns[name] = pl.Series(skewed(visit, 1000 + len(columns), values, 8), dtype=dtype)
    for name, values in pairs(OTHER_STRINGS):
        ids = mostly_zero(visit, 2000 + 2 * len(columns), 0.15, values)
        columns[name] = texts(ids, 3000, latin, 20 if values > 100_000 else 1, "/")
    return pl.DataFrame(columns)
