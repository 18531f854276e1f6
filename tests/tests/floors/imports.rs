//! Which modules of a crate name which, read from the tokens of its source.
//!
//! Every path counts: in a `use`, in code, and in the body or the arguments of a macro. It leads to each module in
//! which one of its names is looked up, so a re-export hides nothing. Comments and `#[cfg(test)]` modules do not count.
//! Without types, a method call cannot be followed to the module that has the `impl`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The parts of a path. For a module they start below `crate`.
pub type Segments = Vec<String>;

/// One path in the source that leads into a module.
pub struct Import {
    pub from: Segments,
    pub to: Segments,
    /// Whether `to` only hands the name on from another module.
    pub is_re_export: bool,
    /// The file, the line and the path.
    pub place: String,
}

#[derive(Default)]
pub struct Crate {
    modules: BTreeMap<Segments, Module>,
}

#[derive(Default)]
struct Module {
    file: String,
    /// Each with its line. A glob ends in `*`.
    paths: Vec<(Segments, usize)>,
    /// What its `use` items bring into scope.
    aliases: BTreeMap<String, Segments>,
    globs: Vec<Segments>,
    /// The names of its items, by which a glob is searched.
    items: BTreeSet<String>,
}

/// Where a path leads.
#[derive(Default)]
struct Route {
    /// The modules that hand a name on.
    through: Vec<Segments>,
    module: Segments,
    /// Whether it names something in `module`, and not the module itself.
    is_item: bool,
}

/// Bounds the search, since globs can form a cycle, and `use name;` of a macro names itself.
const MAX_RE_EXPORTS: usize = 6;

impl Crate {
    /// `folder` is relative to the repository, and has `lib.rs` or `main.rs`.
    pub fn read(folder: &str) -> Crate {
        let roots = ["lib.rs", "main.rs"].map(|name| bromo_tests::root().join(folder).join(name));
        let root = roots.iter().find(|file| file.exists()).unwrap_or_else(|| panic!("{folder} has no root"));
        let mut found = Crate::default();
        found.read_file(&[], root, root.parent().unwrap());
        found
    }

    pub fn modules(&self) -> impl Iterator<Item = &Segments> {
        self.modules.keys()
    }

    pub fn imports(&self) -> Vec<Import> {
        let mut imports = Vec::new();
        for (from, module) in &self.modules {
            for (path, line) in &module.paths {
                let Some(route) = self.resolve(from, path, 0) else { continue };
                let mut routes = Vec::new();
                // A glob also brings in whatever its module has imported.
                if path.last().is_some_and(|last| last == "*") && !route.is_item {
                    let aliases = self.modules[&route.module].aliases.values();
                    routes.extend(aliases.filter_map(|alias| self.resolve(&route.module, alias, 0)));
                }
                routes.push(route);
                let place = format!("{}:{line}: {}", module.file, path.join("::"));
                for route in routes {
                    let through = route.through.into_iter().map(|to| (to, true));
                    for (to, is_re_export) in through.chain([(route.module, false)]) {
                        imports.push(Import { from: from.clone(), to, is_re_export, place: place.clone() });
                    }
                }
            }
        }
        imports
    }

    /// `None` if the path starts outside the crate, or at a local name.
    fn resolve(&self, from: &[String], path: &[String], depth: usize) -> Option<Route> {
        let mut route = Route { module: from.to_vec(), ..Route::default() };
        for (index, name) in path.iter().enumerate() {
            match name.as_str() {
                _ if route.is_item => break,
                "crate" => route.module.clear(),
                "super" => route.module.truncate(route.module.len().saturating_sub(1)),
                "self" | "*" => {}
                _ => match self.look_up(&route.module, name, depth) {
                    Some(next) => {
                        route.through.extend(next.through);
                        (route.module, route.is_item) = (next.module, next.is_item);
                    }
                    None if index == 0 => return None,
                    // A macro has defined it, or it comes from another crate.
                    None => route.is_item = true,
                },
            }
        }
        Some(route)
    }

    fn look_up(&self, at: &[String], name: &str, depth: usize) -> Option<Route> {
        let (module, child) = (&self.modules[at], [at, &[name.to_owned()]].concat());
        if self.modules.contains_key(&child) {
            return Some(Route { module: child, ..Route::default() });
        }
        if module.items.contains(name) && !module.aliases.contains_key(name) {
            return Some(Route { module: at.to_vec(), is_item: true, ..Route::default() });
        }
        if depth == MAX_RE_EXPORTS {
            return None;
        }
        let mut route = match module.aliases.get(name) {
            Some(path) => self.resolve(at, path, depth + 1)?,
            // What a glob's own path starts with is not searched for in the globs.
            None => module.globs.iter().filter(|glob| glob[0] != name).find_map(|glob| {
                let source = self.resolve(at, glob, depth + 1).filter(|source| !source.is_item)?;
                self.look_up(&source.module, name, depth + 1)
            })?,
        };
        route.through.push(at.to_vec());
        Some(route)
    }

    /// The files of its children are in `folder`.
    fn read_file(&mut self, at: &[String], file: &Path, folder: &Path) {
        let name = file.strip_prefix(bromo_tests::root()).unwrap_or(file).display().to_string();
        let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{name}: {error}"));
        self.modules.entry(at.to_vec()).or_default().file = name.clone();
        self.scan(at, text.parse().unwrap_or_else(|error| panic!("{name}: {error}")), folder);
    }

    fn scan(&mut self, at: &[String], tokens: TokenStream, folder: &Path) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut rest = &tokens[..];
        let mut is_for_tests = false;
        while let [token, after @ ..] = rest {
            let module = self.modules.get_mut(at).unwrap();
            rest = match (token, after) {
                (TokenTree::Group(group), _) if group.to_string().replace(' ', "") == "[cfg(test)]" => {
                    is_for_tests = true;
                    after
                }
                (TokenTree::Ident(word), [TokenTree::Group(scope), after @ ..])
                    if word == "pub" && scope.delimiter() == Delimiter::Parenthesis =>
                {
                    after
                }
                (TokenTree::Ident(word), [TokenTree::Ident(name), body, after @ ..]) if word == "mod" => {
                    if !std::mem::take(&mut is_for_tests) {
                        self.read_child(at, &name.to_string(), body, folder);
                    }
                    after
                }
                // `use<'a>` is a bound.
                (TokenTree::Ident(word), [next, ..]) if word == "use" && !is_punct(next, '<') => {
                    let end = after.iter().position(|token| is_punct(token, ';')).unwrap_or(after.len());
                    if !is_for_tests {
                        module.add_use(&[], &after[..end]);
                    }
                    &after[end..]
                }
                (TokenTree::Ident(word), [TokenTree::Ident(name), ..])
                    if is_item_keyword(&word.to_string()) =>
                {
                    module.items.insert(name.to_string());
                    after
                }
                (TokenTree::Ident(_), _) => {
                    let (path, after) = split_path(rest);
                    if path.len() > 1 {
                        module.paths.push((path, token.span().start().line));
                    }
                    after
                }
                (TokenTree::Group(group), _) => {
                    is_for_tests &= group.delimiter() != Delimiter::Brace;
                    self.scan(at, group.stream(), folder);
                    after
                }
                _ => {
                    is_for_tests &= !is_punct(token, ';') && !is_punct(token, ',');
                    after
                }
            };
        }
    }

    /// `body` is a block, or the semicolon of a module that has a file.
    fn read_child(&mut self, parent: &[String], name: &str, body: &TokenTree, folder: &Path) {
        let name = name.trim_start_matches("r#");
        let (at, folder) = ([parent, &[name.to_owned()]].concat(), folder.join(name));
        if let TokenTree::Group(block) = body {
            let file = self.modules[parent].file.clone();
            self.modules.entry(at.clone()).or_default().file = file;
            self.scan(&at, block.stream(), &folder);
        } else if folder.with_extension("rs").exists() {
            self.read_file(&at, &folder.with_extension("rs"), &folder);
        } else {
            self.read_file(&at, &folder.join("mod.rs"), &folder);
        }
    }
}

impl Module {
    /// Adds each path of a tree such as `a::{self, b as c, d::*}`.
    fn add_use(&mut self, prefix: &[String], tree: &[TokenTree]) {
        let Some(first) = tree.first() else { return };
        let (path, after) = split_path(tree);
        let mut path = [prefix, &path].concat();
        match after.last() {
            Some(TokenTree::Group(group)) => {
                let tokens: Vec<TokenTree> = group.stream().into_iter().collect();
                for branch in tokens.split(|token| is_punct(token, ',')) {
                    self.add_use(&path, branch);
                }
                return;
            }
            // It starts with `::`, or with a macro's parameter.
            _ if path.is_empty() => return,
            Some(star) if is_punct(star, '*') => {
                self.globs.push(path.clone());
                path.push("*".to_owned());
            }
            renamed => {
                let own_name = path.iter().rfind(|name| *name != "self").cloned().unwrap_or_default();
                self.aliases.insert(renamed.map_or(own_name, TokenTree::to_string), path.clone());
            }
        }
        self.paths.push((path, first.span().start().line));
    }
}

/// The path at the start of `tokens`, and what follows its last name. A macro's `$crate` is `crate`.
fn split_path(mut tokens: &[TokenTree]) -> (Segments, &[TokenTree]) {
    let mut path = Vec::new();
    if tokens.first().is_some_and(|token| is_punct(token, '$')) {
        tokens = &tokens[1..];
    }
    while let [TokenTree::Ident(name), after @ ..] = tokens {
        path.push(name.to_string().trim_start_matches("r#").to_owned());
        match after {
            [first, second, TokenTree::Ident(_), ..] if is_punct(first, ':') && is_punct(second, ':') => {
                tokens = &after[2..];
            }
            _ => return (path, after),
        }
    }
    (path, tokens)
}

fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

fn is_item_keyword(word: &str) -> bool {
    ["struct", "enum", "union", "trait", "type", "fn", "const", "static"].contains(&word)
}
