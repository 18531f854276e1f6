//! Where a trace goes, and in which form.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;

use anstream::{AutoStream, ColorChoice};

use super::model::Trace;
use super::recording::Added;
use super::text::Printer;
use crate::page;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Text,
    Json,
    Html,
}

pub struct Output {
    form: Form,
    path: Option<PathBuf>,
    file: File,
    /// There was no such file before.
    is_new: bool,
    printer: Option<Printer>,
}

impl Output {
    /// A file keeps what it holds until there is something to put in its place.
    pub fn open(form: Form, path: Option<PathBuf>) -> io::Result<Output> {
        let is_new = path.as_ref().is_some_and(|path| path.symlink_metadata().is_err());
        let file = match &path {
            Some(path) => File::options().write(true).create(true).truncate(false).open(path)?,
            None => io::stdout().as_fd().try_clone_to_owned()?.into(),
        };
        if path.is_none() && form == Form::Json {
            // What the program prints would spoil the JSON.
            rustix::stdio::dup2_stdout(io::stderr())?;
        }
        Ok(Output { form, path, file, is_new, printer: None })
    }

    pub fn path(&self) -> Option<&PathBuf> {
        self.path.as_ref()
    }

    fn begin(&self) -> io::Result<BufWriter<File>> {
        if self.path.is_some() && self.file.metadata()?.is_file() {
            self.file.set_len(0)?;
        }
        self.file.try_clone().map(BufWriter::new)
    }

    pub fn add(&mut self, trace: &Trace, added: Added) -> io::Result<()> {
        if self.form == Form::Text && self.printer.is_none() {
            let is_coloured = AutoStream::choice(&self.file) != ColorChoice::Never;
            self.printer = Some(Printer::new(Box::new(self.begin()?), is_coloured));
        }
        self.printer.as_mut().map_or(Ok(()), |printer| printer.print(trace, added))
    }

    pub fn finish(&mut self, trace: &Trace) -> io::Result<()> {
        let document = match self.form {
            Form::Text => return self.printer.as_mut().map_or(Ok(()), Printer::flush),
            Form::Json => serde_json::to_string(trace)? + "\n",
            Form::Html => html(&page::data(trace)?),
        };
        let mut out = self.begin()?;
        out.write_all(document.as_bytes()).and_then(|()| out.flush())
    }

    /// Leaves things as they were.
    pub fn abandon(&self) {
        if let Some(path) = self.path.as_ref().filter(|_| self.is_new) {
            let _only_an_empty_file_is_left = fs::remove_file(path);
        }
    }
}

fn html(json: &str) -> String {
    format!(
        include_str!("page/page.html"),
        theme = page::THEME,
        style = include_str!("page/page.css"),
        trace = json,
        elements = page::ELEMENTS,
        script = concat!(
            include_str!("page/run.js"),
            include_str!("page/code.js"),
            include_str!("page/event.js"),
            include_str!("page/stack.js"),
            include_str!("page/controls.js")
        ),
    )
}
