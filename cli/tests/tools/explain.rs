use crate::*;

#[test]
fn tables_say_where_each_entry_and_field_comes_from() {
    let tables = bromo("tables -cp classes Zoo.Dog");
    // Object's own entries differ between releases.
    let lines: Vec<_> =
        tables.out.lines().filter(|line| !line.contains("inherited   java.lang.Object")).collect();
    let expected = "\
class Zoo$Dog in classes

vtable: 10 entries
  5  overriding  Zoo$Dog           java.lang.String sound()  overrides Zoo$Animal
  6  inherited   Zoo$Animal        void feed(java.lang.Object)
  7  inherited   Zoo$Animal        void feed(int)
  8  new         Zoo$Dog           void feed(java.lang.String)
  9  new         Zoo$Dog           void sleep()

itable for Zoo$Guard: 1 entry
  0  inherited  Zoo$Guard  java.lang.String name()

itable for Zoo$Pet: 1 entry
  0  inherited  Zoo$Guard  java.lang.String name()

bound directly: 1 method
  void <init>()

instance: 20 bytes
  offset  size  owner       field
       0     8              (header)
       8     8  Zoo$Animal  long born
      16     1  Zoo$Animal  byte legs
      17     1              (gap)
      18     2  Zoo$Dog     short tricks";
    assert_eq!((tables.code, lines.join("\n").as_str()), (0, expected));
}

#[test]
fn an_entry_with_nothing_to_run_is_a_finding() {
    let tables = bromo("tables -cp app.jar:old.jar app.App$Abstract --json");
    let entry = &tables.json()["itables"][0]["entries"][1];
    assert_eq!((tables.code, text(&entry["error"])), (1, "java.lang.AbstractMethodError"));
    assert_eq!(bromo("tables java.util.AbstractList").code, 0);
}

#[test]
fn calls_are_explained() {
    let expected = "\
void Zoo.visit(Zoo$Animal, Zoo$Pet) in classes

invokevirtual at 3 (Zoo.java:26)
  compiled as  void Zoo$Animal.feed(java.lang.Object)
  and not as   (int)
  resolves to  void Zoo$Animal.feed(java.lang.Object) in classes
  binds        by receiver, at vtable index 6
  selects      void Zoo$Animal.feed(java.lang.Object) on an instance of Zoo$Dog
  passes over  void Zoo$Dog.feed(java.lang.String): its descriptor differs, so it is an overload and not an override

invokevirtual at 7 (Zoo.java:27)
  compiled as  void Zoo$Animal.sleep()
  resolves to  void Zoo$Animal.sleep() in classes
  binds        directly, because the method is private
  selects      void Zoo$Animal.sleep() on an instance of Zoo$Dog
  passes over  void Zoo$Dog.sleep(): the call is bound directly, so the receiver has no say

invokeinterface at 11 (Zoo.java:28)
  compiled as  java.lang.String Zoo$Pet.name()
  resolves to  java.lang.String Zoo$Pet.name() in classes
  binds        by receiver, at index 0 of the itable for Zoo$Pet
  selects      java.lang.String Zoo$Guard.name() on an instance of Zoo$Dog
  passes over  java.lang.String Zoo$Pet.name(): a more specific interface declares the method too
";
    let explained = bromo("explain -cp classes Zoo.visit --receiver Zoo.Dog");
    assert_eq!((explained.code, &*explained.out), (0, expected));

    let broken = bromo("explain -cp app.jar:old.jar app.App.Method.greet");
    assert!(
        broken.code == 1 && broken.out.contains("  throws       java.lang.NoSuchMethodError: "),
        "{broken:?}"
    );
}

#[test]
fn unusable_input_is_named() {
    for (line, reason) in [
        ("tables Absent", "no class Absent"),
        ("tables -cp app.jar app.App$Derived", "NoClassDefFoundError: lib/Lib$Base"),
        ("explain Zoo", "CLASS.METHOD"),
        ("explain -cp classes Zoo.Dog.feed(I)V", "Zoo$Animal.feed(I)V"),
        ("explain -cp classes Zoo.leave", "try <init>, visit"),
        ("explain -cp classes Zoo.visit --receiver Zoo.Pet", "is an interface"),
    ] {
        bromo(line).assert_refused(reason);
    }
}
