//! JSON, source files and standard input, in the manner of [`every_item`](super::every_item).

#![expect(dead_code, reason = "nothing calls it")]

use arrowset::InvalidRow;
use arrowset::prelude::*;

fn files(env: &Environment) -> [Sink; 2] {
    let options: JsonReadOptions = JsonReadOptions::new().encoding("latin1").multiline(true).skip_invalid_rows(true);
    let _: DataSet<Row> = env.read_json_with("a", JsonReadOptions::default().text_column("id"));
    let _: (DataSet<NaiveDate>, DataSet<InvalidRow>) =
        env.read_json_with_invalid_rows("a", options.date_format("%d/%m/%Y").epoch_unit(TimeDelta::seconds(1)));
    let rows: DataSet<(Row, String)> = env.read_json::<Row>(Paths::stdin()).with_source_file();
    let options: JsonWriteOptions = JsonWriteOptions::new().non_finite_as_null(true);
    [rows.write_json("a"), rows.write_json_with("a", options)]
}

fn columns(text: Col<String>, optional: Col<Option<String>>) -> (Col<Option<i64>>, Col<Option<Vec<String>>>) {
    (text.json_extract::<i64>("$.a"), optional.try_json_extract::<Vec<String>>("$.a"))
}
