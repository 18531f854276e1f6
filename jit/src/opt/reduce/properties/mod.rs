//! The reducer's rules against plain evaluation. `SEED` and `CASES` choose the generated cases.

mod classes;
mod evaluate;
mod expressions;
mod orders;
mod ranges;

use std::sync::LazyLock;

use bromo_interp::Interpreter;
use bromo_runtime::thread::Attached;
use bromo_runtime::{Runtime, testing};

fn attach() -> Attached {
    static RUNTIME: LazyLock<&Runtime> = LazyLock::new(|| testing::runtime(&Interpreter));
    testing::attach(*RUNTIME)
}
