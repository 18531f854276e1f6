use crate::imports::Crate;

#[test]
fn the_stages_of_check_import_only_downward() {
    let cli = Crate::read("cli/src");
    let check = cli.within("tools::check");
    check.assert_floors(&[
        &["names", "handlers", "duplicates"],
        &["scope"],
        &["survey"],
        &["optional", "reach"],
        &["triage"],
        &["baseline", "report"],
    ]);
    check.assert_no_cycle(&check.children());
}

#[test]
fn the_tools_and_the_launcher_have_no_cycle() {
    let cli = Crate::read("cli/src");
    for parent in ["tools", "launcher"] {
        let modules = cli.within(parent);
        modules.assert_no_cycle(&modules.children());
    }
}
