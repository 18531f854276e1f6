//! The macro that declares a table of known classes and members.

/// Declares a module of members for each boot class, and `CLASSES`, which lists the classes.
/// Each of the four sections may be left out.
macro_rules! known {
    ($(
        $(#[$doc:meta])*
        $module:ident = $class:literal {
            $(fields { $($(#[$fdoc:meta])* $field:ident: $ftype:ty = $fname:literal,)* })?
            $(injected { $($(#[$idoc:meta])* $injected:ident: $itype:ty = $iname:literal,)* })?
            $(statics { $($(#[$sdoc:meta])* $static:ident: $stype:ty = $sname:literal,)* })?
            $(methods { $($(#[$mdoc:meta])* $method:ident = $mname:literal $descriptor:literal,)* })?
        }
    )*) => {
        $(
            $(#[$doc])*
            pub mod $module {
                #[allow(unused_imports)]
                use $crate::bind::known::{Class, Field, FieldValue, Method, Ref, Static};

                pub static CLASS: Class =
                    Class::new($class, &[$($(($iname, <$itype as FieldValue>::DESCRIPTOR),)*)?]);
                #[cfg(test)]
                pub static FIELDS: &[(&str, &str)] = &[$($(($fname, <$ftype as FieldValue>::DESCRIPTOR),)*)?];
                $($($(#[$fdoc])* pub static $field: Field<$ftype> = Field::new(&CLASS, $fname);)*)?
                $($($(#[$idoc])* pub static $injected: Field<$itype> = Field::new(&CLASS, $iname);)*)?
                $($($(#[$sdoc])* pub static $static: Static<$stype> = Static::new(&CLASS, $sname);)*)?
                $($($(#[$mdoc])* pub static $method: Method = Method::new(&CLASS, $mname, $descriptor);)*)?
            }
        )*

        #[allow(dead_code)]
        pub static CLASSES: &[&$crate::bind::known::Class] = &[$(&$module::CLASS),*];

        /// The class, name and descriptor of each row in a `fields` section.
        #[cfg(test)]
        #[allow(dead_code)]
        pub static FIELDS: &[(&str, &[(&str, &str)])] = &[$(($class, $module::FIELDS)),*];
    };
}

pub(crate) use known;
