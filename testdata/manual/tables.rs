use arrowset::prelude::*;
#[derive(Record)]
struct Sale { day: i32, id: i64 }
let today = Environment::new().from_elements([Sale { day: 1, id: 1 }]);
