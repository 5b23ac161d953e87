//! How values show in evcxr, which runs the shell and the notebooks. It calls these methods, and reads what they print.

use super::analysis;
use super::page::{Page, escaped};
use crate::api::{DataSet, JobResult, Schema};
use crate::io::without_commands;
use crate::typed::Record;

const SHOWN_ROWS: usize = 20;

impl<T: Record> DataSet<T> {
    /// Runs the job and shows its first rows, or its error. The shell and notebooks call this on a set that ends a line.
    pub fn evcxr_display(&self) {
        match self.table(SHOWN_ROWS) {
            Ok(table) => display(&table.to_text(), Some(&table.to_html())),
            Err(error) => display(&format!("error: {error}"), None),
        }
    }
}

impl JobResult {
    /// Shows the plan with what each operator did: as text in the shell, and as a picture in a notebook.
    pub fn evcxr_display(&self) {
        // The frame keeps the page's styles to itself, and the base keeps its links inside the frame.
        let page = Page::of(self).to_string().replacen("<title>", r#"<base href="about:srcdoc"><title>"#, 1);
        let page = escaped(&page).replace('\n', "&#10;");
        let frame = format!(r#"<iframe sandbox style="width:100%;height:560px;border:0" srcdoc="{page}"></iframe>"#);
        display(&analysis::of(self), Some(&frame));
    }
}

impl Schema {
    /// Shows a column a line, in the shell and in notebooks.
    pub fn evcxr_display(&self) {
        display(&self.to_string(), None);
    }
}

/// `html` is one line, so none of it can end the content.
fn display(text: &str, html: Option<&str>) {
    println!("EVCXR_BEGIN_CONTENT text/plain\n{}\nEVCXR_END_CONTENT", without_commands(text.trim_end()));
    html.inspect(|html| println!("EVCXR_BEGIN_CONTENT text/html\n{html}\nEVCXR_END_CONTENT"));
}
