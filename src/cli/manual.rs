//! Generates the manual's reference tables from the code, and checks that the docs hold them. `UPDATE=1 cargo test
//! manual` rewrites them.

use std::collections::HashSet;

use clap::{CommandFactory, ValueEnum};
use serde_json::Value;

use super::entry::CommandLine;
use crate::config::ConfigFile;
use crate::expected::{assert_file_holds, read};
use crate::model::Operator;

const MARK: &str = "<!-- made from the code -->\n";

/// Asserts that the page holds `part` between its two marks.
fn assert_page_holds(page: &str, part: &str) {
    let text = read(page);
    let [before, _, after] = text.split(MARK).collect::<Vec<_>>()[..] else { panic!("{page} needs two marks") };
    assert_file_holds(page, &format!("{before}{MARK}\n{}\n\n{MARK}{after}", part.trim()));
}

fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let line = |cells: Vec<String>| {
        format!("| {} |\n", Vec::from_iter(cells.iter().map(|it| it.replace('|', "\\|"))).join(" | "))
    };
    let rows: String = rows.into_iter().map(line).collect();
    format!("| {} |\n|{}\n{rows}\n", headings.join(" | "), "---|".repeat(headings.len()))
}

fn row_of(argument: &clap::Arg) -> Vec<String> {
    let takes_value = argument.get_action().takes_values();
    let value = argument.get_value_names().filter(|_| takes_value).map(|names| names[0].to_string());
    let short = argument.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    let flag = argument.get_long().map(|long| format!("{short}--{long}"));
    let name = Vec::from_iter(flag.into_iter().chain(value)).join(" ");
    let mut help = argument.get_help().expect("every argument has its help").to_string();
    let values: Vec<String> = argument.get_possible_values().iter().map(|it| format!("`{}`", it.get_name())).collect();
    help.extend(
        (takes_value && !values.is_empty() && name != "--operator NAME").then(|| format!(": {}", values.join(", "))),
    );
    help.extend(
        argument.get_default_values().first().filter(|_| takes_value).map(|it| format!(" [default: {}]", it.display())),
    );
    vec![format!("`{name}`"), help]
}

#[test]
fn of_commands() {
    let (command_line, mut explained) = (CommandLine::command(), HashSet::new());
    let mut part = table(&["argument of every command", "meaning"], command_line.get_arguments().map(row_of));
    for command in command_line.get_subcommands() {
        part += &format!("## `polymut {}`\n\n{}.", command.get_name(), command.get_about().unwrap());
        let rows = command.get_arguments().filter(|argument| !argument.is_hide_set()).map(row_of);
        let (new, known): (Vec<_>, Vec<_>) = rows.partition(|row| explained.insert(row.clone()));
        let known: Vec<&str> = known.iter().map(|row| row[0].as_str()).collect();
        part.extend((!known.is_empty()).then(|| format!(" As above: {}.", known.join(", "))));
        part += "\n\n";
        part.extend((!new.is_empty()).then(|| table(&["argument", "meaning"], new)));
    }
    assert_page_holds("docs/commands.md", &part);
}

#[test]
fn of_operators() {
    let values = Operator::value_variants().iter().filter_map(ValueEnum::to_possible_value);
    let rows = values.map(|it| vec![format!("`{}`", it.get_name()), it.get_help().unwrap().to_string()]);
    assert_page_holds("docs/mutants.md", &table(&["operator", "edit"], rows));
}

/// Removes null and empty defaults from a schema, and writes whole numbers without a fraction.
fn simplify(schema: &mut Value) {
    match schema {
        Value::Object(members) => {
            members.retain(|key, value| key != "default" || value.is_boolean() || value.is_number());
            members.remove("format");
            members.values_mut().for_each(simplify);
        }
        Value::Number(number) => *number = (number.as_f64().unwrap() as u64).into(),
        _ => {}
    }
}

#[test]
fn of_the_configuration() {
    let generator = schemars::generate::SchemaSettings::draft07().into_generator();
    let mut schema = generator.into_root_schema_for::<ConfigFile>().to_value();
    simplify(&mut schema);
    assert_file_holds("docs/polymut.schema.json", &format!("{schema:#}\n"));

    let keys = |heading: &str, table_schema: &Value| {
        let row = |(key, it): (&String, &Value)| {
            let default = it.get("default").map(|default| format!("`{default}`")).unwrap_or_default();
            Some(vec![format!("`{key}`"), default, it["description"].as_str()?.replace('\n', " ")])
        };
        table(&[heading, "default", "meaning"], table_schema["properties"].as_object().unwrap().iter().filter_map(row))
    };
    let part = keys("key", &schema)
        + &keys("key of `[timeouts]`", &schema["definitions"]["TimeoutsTable"])
        + &keys("key of `[[project]]`", &schema["definitions"]["ProjectTable"]);
    assert_page_holds("docs/configuration.md", &part);
}
