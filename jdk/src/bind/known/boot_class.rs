//! A known class.

use bromo_runtime::metadata::loading;
use bromo_runtime::object::allocate;
use bromo_runtime::{ClassRef, JResult, Obj, Thread, pieces};
use std::sync::OnceLock;

/// A class of the boot loader.
pub struct Class {
    name: &'static str,
    /// The name and descriptor of each field that the VM adds.
    injected: &'static [(&'static str, &'static str)],
    class: OnceLock<ClassRef>,
}

impl Class {
    pub const fn new(name: &'static str, injected: &'static [(&'static str, &'static str)]) -> Class {
        Class { name, injected, class: OnceLock::new() }
    }

    /// In internal form.
    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn injected_fields(&self) -> &'static [(&'static str, &'static str)] {
        self.injected
    }

    /// Loads the class, which runs no Java code and starts no collection unless an agent transforms classes.
    #[inline]
    pub fn get(&self, t: &Thread) -> JResult<ClassRef> {
        match self.class.get() {
            Some(class) => Ok(class),
            None => loading::boot_class(t, self.name).map(|class| *self.class.get_or_init(|| class)),
        }
    }

    /// As [`Class::get`], but `None` if nothing has loaded the class yet.
    pub fn get_if_loaded(&self, t: &Thread) -> JResult<Option<ClassRef>> {
        let found = t.runtime().linker().find_loaded(t.runtime().boot_loader().id(), self.name);
        found.map(|_| self.get(t)).transpose()
    }

    /// The class, if it has been asked for before.
    #[inline]
    pub fn loaded(&self) -> Option<ClassRef> {
        self.class.get().copied()
    }

    #[inline]
    pub fn initialized(&self, t: &Thread) -> JResult<ClassRef> {
        let class = self.get(t)?;
        class.initialize(t)?;
        Ok(class)
    }

    /// Whether `class` is this very class. This loads nothing.
    #[inline]
    pub fn is(&self, class: ClassRef) -> bool {
        match self.class.get() {
            Some(&known) => known == class,
            None => class.loader().is_boot() && class.name() == self.name,
        }
    }

    /// An instance of the initialised class, on which no constructor has run.
    pub fn allocate<'t>(&self, t: &'t Thread) -> JResult<Obj<'t>> {
        allocate::instance(t, self.initialized(t)?)
    }

    /// An array of nulls, with this class as its component type.
    pub fn new_array<'t>(&self, t: &'t Thread, length: usize) -> JResult<Obj<'t>> {
        allocate::array(t, self.get(t)?.array_class(t)?, length.try_into().unwrap_or(i32::MAX))
    }

    /// Such an array with one element for each item. The handles that `element` makes are released.
    pub fn array_of<'t, I: IntoIterator<IntoIter: ExactSizeIterator>>(
        &self,
        t: &'t Thread,
        items: I,
        mut element: impl for<'s> FnMut(&'s Thread, I::Item) -> JResult<Obj<'s>>,
    ) -> JResult<Obj<'t>> {
        let items = items.into_iter();
        let array = self.new_array(t, items.len())?;
        for (index, item) in items.enumerate() {
            t.scope(|t| -> JResult<()> {
                array.set_ref_element(t, index, Some(element(t, item)?));
                Ok(())
            })?;
            pieces::stop_if_asked(t);
        }
        Ok(array)
    }
}
