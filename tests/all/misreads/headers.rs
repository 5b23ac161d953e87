//! No guess about titles, delimiters and footers drops a row or a column.

use std::io::Write;

use super::*;
use crate::harness::{assert_fails, assert_ordered};
use crate::paths::tree;

#[derive(Record, Debug, PartialEq)]
struct Stock {
    part: String,
    count: i64,
    #[record(default)]
    bin: Option<String>,
}

#[test]
fn titles_are_passed_over_where_they_cannot_be_data() {
    let tops = [
        "Stock\n",
        "Stock,Spring\n",
        "Stock:,Spring,\n,,\n",
        "# exported, by hand, from, the ledger\n# 2024\n",
        "Site,North\nExported,2024-03-04\n\n",
        "Counts; all sites, all bins\n\n",
    ];
    for top in tops {
        let text = format!("{top}part,count,bin\nbolt,3,a\nnut,4,b\n");
        assert_eq!(as_rows(&text, plain()), "part|count|bin (bolt,3,a) (nut,4,b)", "{top:?}");
        assert_eq!(as_records::<Stock>(&text, plain()).matches("Stock").count(), 2, "{top:?}");
    }
    assert_eq!(as_rows("Staff list\n\nname,town\nIda,Oslo\n", plain()), "name|town (Ida,Oslo)");
    assert_eq!(as_rows("Preise, netto\nteil;preis\nrad;1,5\nöl;2,5\n", plain()), "teil|preis (rad,1.5) (öl,2.5)");
}

#[test]
fn rows_that_could_be_data_are_never_taken_for_titles() {
    let joined = "part,count\nbolt,3\nnut,4\npart,count,bin\npin,5,a\n";
    assert_refused(&as_records::<Stock>(joined, plain()), &["line 4"]);
    assert_refused(&as_rows(joined, plain()), &["line 1", "skip_rows(3)"]);
    assert_refused(&as_rows("part,count\nbolt,3\nnut,4\n\nsite,bin,size\nx,a,5\n", plain()), &["skip_rows(4)"]);
    assert_refused(&as_records::<Stock>("bolt,3\npart,count\nnut,4\n", plain()), &["line 1", "could be data"]);
    assert_refused(&as_records::<Stock>("part,amount\nbolt,3\npart,count\nnut,4\n", plain()), &["line"]);
    assert_refused(&as_rows("a,b\nw,x,y,z\ns,t,u,v\n", plain()), &["a title or a short header"]);
    let doubtful = [
        "name,size,\nshirt,XL,sale\nshoe,42,\n",
        "Film genres\nDrama,Crime\nWar,Epic\n",
        "Staff\nname;town\nIda;Oslo\n",
        "a\tb\nx\t1\t2\ny\t3\t4\n",
    ];
    for text in doubtful {
        assert_refused(&as_rows(text, plain()), &["a title or a short header"]);
    }
    assert_eq!(as_rows(",group,dose\ns1,a,control\ns2,b,10\n", plain()), "_0|group|dose (s1,a,control) (s2,b,10)");
    assert_eq!(as_rows("# of,size\nmany,big\n3,5\n", plain()), "# of|size (many,big) (3,5)");
    assert_refused(&as_rows("full name\nLee, Ida\nRay, Bo\n", plain()), &["a title or a short header"]);
}

#[test]
fn a_column_without_a_name_keeps_its_values() {
    assert_eq!(as_rows("part,,\nbolt,3,a\nnut,4,b\n", plain()), "part|_1|_2 (bolt,3,a) (nut,4,b)");
    assert_eq!(as_rows("_1,,a,a,a_1\nv,w,x,y,1\n", plain()), "_1|_1_|a_1_|a_2|a_1 (v,w,x,y,1)");
    let late = format!("part,count,\n{}nut,4,rusty\n", "bolt,3,\n".repeat(2000));
    assert!(as_rows(&late, plain()).ends_with("(bolt,3,None) (nut,4,rusty)"));
    assert_refused(&as_rows(&late, plain().infer_types(false)), &["line 2002"]);
}

#[test]
fn one_column_is_not_split_at_the_marks_in_its_values() {
    assert_eq!(as_rows("tags\nred|blue\nold|new\n", plain()), "tags (red|blue) (old|new)");
    assert_eq!(as_rows("tags\na;b\nc;d\n", plain()), "tags (a;b) (c;d)");
}

#[test]
fn a_file_without_a_header_among_others_is_named() {
    for (second, part) in
        [("pin,5\ncog,6\n", "header(false)"), ("pin,many\ncog,few\n", "shares no name"), ("pin,5\n", "header")]
    {
        let root = tree([("1.csv", "part,count\nbolt,3\n"), ("2.csv", second)]);
        assert_refused(&outcome(&Environment::new().read_csv(&root)), &["2.csv", part]);
    }
}

#[test]
fn a_repeated_header_is_no_row() {
    let text = "name,town\nIda,Oslo\n\u{feff}name,town\nBo,Rome\n";
    assert_refused(&as_rows(text, plain()), &["line 3", "repeats the header"]);
    assert_eq!(as_rows(text, plain().skip_invalid_rows(true)), "name|town (Ida,Oslo) (Bo,Rome)");
}

#[test]
fn rows_without_a_header_have_one_width() {
    assert_refused(&as_records::<(String, i64)>("bolt,75\nnut,1,500\n", plain()), &["line 2", "found 3"]);
    assert_refused(&as_records::<(String, f64)>("bolt;7,5\nnut;1,25\n", plain()), &["decimal_separator"]);
    assert_eq!(as_records::<(i64, i64)>("1,2,300\n3,4,500\n", plain()), "[(1, 2), (3, 4)]");
}

#[test]
fn a_total_row_is_found_however_the_file_is_cut() {
    let rows: String = (1..=40).map(|count| format!("bolt,{count}\n")).collect();
    for (end, lines) in [("Total,820", 1), ("SUM:,820\n,\n\n", 1), ("Grand Total,820\nCounted in spring,\n", 2)] {
        let file = file(&format!("part,count\n{rows}{end}"));
        let option = format!("skip_footer({lines})");
        assert_fails(|env| env.read_csv::<Stock>(&file), arrowset::ErrorKind::Data, &["line 42", "total row", &option]);
        let counts =
            |env: &Environment| env.read_csv_with::<Stock>(&file, plain().skip_footer(lines)).select(|row| row.count);
        assert_ordered(counts, 1..=40_i64);
    }
    let invoice = "item,sum\na,$10\nSubtotal,$10\ntax,$2\nTotal,$12\n";
    assert_refused(&as_rows(invoice, plain()), &["line 5", "total row"]);
    // Neither adds up, nor has a gap.
    assert_eq!(as_rows("firm,staff\nShell,90\nTotal,100\n", plain()), "firm|staff (Shell,90) (Total,100)");
    assert_eq!(as_rows("firm,staff\nA,1\nTotal,1\nB,2\n", plain()), "firm|staff (A,1) (Total,1) (B,2)");
}

#[test]
fn a_footer_is_skipped_in_any_file() {
    let text = format!("count\n{}{}", "7\n".repeat(3), "a \"note that is long enough to fill a window\n".repeat(500));
    assert_eq!(as_rows(&text, plain().skip_footer(500)), "count (7) (7) (7)");
    assert_eq!(as_rows(&text, plain().skip_footer(usize::MAX)), "count");
    let mut packed = tempfile::NamedTempFile::new().unwrap();
    packed.write_all(&zstd::encode_all(text.as_bytes(), 1).unwrap()).unwrap();
    assert_eq!(outcome(&Environment::new().read_csv_with(&packed, plain().skip_footer(501))), "count (7) (7)");
}
