use arrowset::prelude::*;

#[derive(Record)]
struct Line { name: String, tags: Vec<String> }
#[derive(Record)]
struct Basket { interest: String, prices: Vec<i32>, lines: Vec<Line> }

let line = |name: &str, tag: &str| Line { name: name.to_owned(), tags: vec![tag.to_owned()] };
let lines = vec![line("cocoa", "drink"), line("bread", "food"), line("tea", "drink")];
let baskets = Environment::new().from_elements([Basket { interest: "drink".to_owned(), prices: vec![30, 7, 20], lines }]);
