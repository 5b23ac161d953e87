use arrowset::prelude::*;

let env = Environment::new();

#[derive(Record)]
struct Order { key: i64, customer: String }

for (path, text) in [("orders/1.csv", "key,customer\n1,Ada\n"), ("./pairs.tsv", "1\ta\n"), ("notes/1", "a note\n")] {
    std::fs::create_dir_all(std::path::Path::new(path).parent().unwrap())?;
    std::fs::write(path, text)?;
}
