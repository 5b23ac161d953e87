use arrowset::prelude::*;

let env = Environment::new();

#[derive(Record)]
struct Event { at: DateTime<Utc> }

let events = env.from_elements([Event { at: datetime!(2024-03-30 11:00 UTC) }]);
