//! Random DMN files: a table of rates, and often a total and a second table that build on it.

use fastrand::Rng;

use crate::story::{Kind, Language, Story, Subject, escaped};
use crate::table::{TOTAL, Table};

pub fn write(rng: Rng) -> Option<Subject> {
    let mut story = Story::new(rng, Language::Feel);
    story.inputs_may_be_null = true;
    let rates = Table::about_input(&mut story);
    let mut decisions = vec![decision("rate", None, &table_element(&story, &rates))];
    rates.suggest_rules(&mut story, "output.rate", "");
    if story.chance(80) {
        let total = format!("rate * {}", story.read("quantity"));
        let total = story.pick(&[
            total.clone(),
            total.clone(),
            format!("ceiling({total})"),
            format!("floor({total})"),
            format!("decimal({total}, 2)"),
            format!("{total} / 3 * 3"),
        ]);
        decisions.push(decision("total", Some("rate"), &literal(&total)));
        rates.suggest_rules(&mut story, "output.total", " * quantity");
        if story.chance(50) {
            let column = story.computed("total".to_owned(), TOTAL);
            story.facts[column].name = Some("output.total".to_owned());
            let fees = Table::about(&mut story, column);
            decisions.push(decision("fee", Some("total"), &table_element(&story, &fees)));
            fees.suggest_rules(&mut story, "output.fee", "");
        }
    }
    if story.chance(40) {
        story.known.clear();
        let condition = story.condition();
        decisions.push(decision("discount", None, &literal(&format!("if {} then 5 else 0", condition.text()))));
        story.value_rules.extend(condition.rule.map(|it| format!("IF {it} THEN sets output.discount = 5")));
    }
    Some(story.into_subject("DMN", vec![("tariff.dmn".to_owned(), file(&decisions))]))
}

pub fn file(decisions: &[String]) -> String {
    let namespace = "https://www.omg.org/spec/DMN/20191111/MODEL/";
    let opening = format!(r#"<definitions xmlns="{namespace}" id="tariff" name="Tariff" namespace="urn:example">"#);
    format!("{opening}\n{}\n</definitions>\n", decisions.join("\n"))
}

pub fn decision(name: &str, required: Option<&str>, logic: &str) -> String {
    let requirement =
        |other| format!(r##"<informationRequirement><requiredDecision href="#{other}"/></informationRequirement>"##);
    let requirement = required.map(requirement).unwrap_or_default();
    format!("<decision id=\"{name}\" name=\"{name}\"><variable name=\"{name}\"/>{requirement}\n  {logic}\n</decision>")
}

fn literal(expression: &str) -> String {
    format!("<literalExpression><text>{}</text></literalExpression>", escaped(expression))
}

pub fn table_element(story: &Story, table: &Table) -> String {
    let aggregation = if table.policy == "collect" { r#" aggregation="SUM""# } else { "" };
    let mut lines = vec![format!(r#"<decisionTable hitPolicy="{}"{aggregation}>"#, table.policy.to_uppercase())];
    for fact in table.columns.iter().map(|column| &story.facts[*column]) {
        let kind = match fact.kind {
            Kind::Number(..) => "number",
            Kind::Text(_) => "string",
            _ => "boolean",
        };
        lines.push(format!(
            r#"<input><inputExpression typeRef="{kind}"><text>{}</text></inputExpression></input>"#,
            fact.read
        ));
    }
    lines.push(r#"<output typeRef="number"/>"#.to_owned());
    for row in &table.rows {
        let entry = |cell: &String| format!("<inputEntry><text>{}</text></inputEntry>", escaped(cell));
        let cells: String = row.cells.iter().map(entry).collect();
        lines.push(format!("<rule>{cells}<outputEntry><text>{}</text></outputEntry></rule>", row.rate));
    }
    lines.join("\n    ") + "\n  </decisionTable>"
}
