use std::net::Ipv4Addr;

use arrowset::prelude::*;

let env = Environment::new();

#[derive(Record)]
struct Place { city: String }

std::fs::write("sales.csv", "shop,price,units\nnorth,12.5,2\n")?;
let keys = ["shop"];
