use arrowset::prelude::*;

let env = Environment::new();

std::fs::create_dir("events")?;
std::fs::write("events/1.jsonl", r#"{"id": 1, "at": "2024-03-04T12:30:00Z", "user": {"name": "Ada"}, "tags": []}"#)?;
