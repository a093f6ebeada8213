//! Verdicts that rest on products, rounding and division, and on what DMN columns read.

use crate::support::{Output, Sandbox};

const SHIPPING: &str = r#"name: Shipping
input:
  zone: { enum: [home, europe, world] }
  weight: { type: number, minimum: 0, maximum: 30 }
  parcels: { type: integer, minimum: 1, maximum: 20 }
  total: { type: number, minimum: 0 }
nodes:
  - id: tariff
    type: decision_table
    inputs: [input.zone]
    outputs: [rate]
    rules:
      - { id: home, when: [home], then: [4.5] }
      - { id: europe, when: [europe], then: [7] }
      - { id: world, when: ['-'], then: [12.25] }
    next: dear
  - id: dear
    type: decision
    branches:
      - { name: dear, when: nodes.tariff.output.rate * ceiling(input.weight) > 135, next: review }
      - { name: cheap, next: done }
  - { id: review, type: action, connector: desk, next: done }
  - id: done
    type: end
    output:
      price: =nodes.tariff.output.rate * input.parcels
      load: =input.weight * input.parcels
      monthly: =input.total / 12
      yearly: =input.total / 12 * 12
      instalment: '=decimal(input.total / 3, 2)'
"#;

fn check(rule: &str) -> Output {
    let rules = format!("format: 1\nrequirements:\n  - id: R1\n    rules: ['{rule}']\n");
    Sandbox::new().write("w.yaml", SHIPPING).write("w.rules.yaml", rules).run(&["check", "w.yaml"])
}

#[test]
fn rules_about_rates_products_and_quotients_are_proved() {
    for rule in [
        r#"IF zone = "home" THEN never review"#,
        "IF weight <= 11 THEN never review",
        r#"IF zone = "home" THEN sets output.price = 4.5 * parcels"#,
        "ALWAYS sets output.load = parcels * weight",
        "ALWAYS sets output.monthly = total / 12",
        "IF total = 100 THEN sets output.instalment = 33.33",
    ] {
        check(rule).exits(0).says("1 requirement; 1 hold");
    }
}

#[test]
fn rules_that_a_rate_or_a_rounding_breaks_are_conflicts() {
    check("IF weight < 12 THEN never review").exits(1).says("weight is 11.99");
    check("ALWAYS sets output.price = 4.5 * parcels").exits(1).says("1 conflicts");
    check("ALWAYS sets output.yearly = total").exits(1).says("1 conflicts");
}

/// The drafts for both sides of a threshold on `income`.
fn boundaries(income: &str, condition: &str) -> String {
    let workflow = format!(
        "input: {{ income: {{ type: {income} }} }}
nodes:
  - {{ id: enough, type: decision, branches: [{{ when: '{condition}', next: lend }}, {{ next: refuse }}] }}
  - {{ id: lend, type: end }}
  - {{ id: refuse, type: end }}
"
    );
    let sandbox = Sandbox::new();
    sandbox.write("w.yaml", workflow).run(&["generate", "w.yaml", "--cover", "boundaries"]).exits(0);
    sandbox.read("w.drafts.yaml")
}

#[test]
fn the_boundary_of_a_quotient_is_where_the_engine_has_it() {
    let drafts = boundaries("integer", "input.income / 12 >= 50000 / 12");
    assert!(drafts.contains("{ income: 49999 }") && drafts.contains("{ income: 50000 }"), "{drafts}");
}

#[test]
fn a_rounded_value_has_a_draft_on_each_side_of_its_threshold() {
    let drafts = boundaries("number", "floor(input.income / 1000) >= 50");
    assert!(drafts.contains("is 49") && drafts.contains("is 50"), "{drafts}");
}

#[test]
fn a_dmn_column_without_an_expression_reads_its_input_variable() {
    let column = |variable: &str| {
        format!(
            r#"<input camunda:inputVariable="{variable}"><inputExpression typeRef="string"><text/></inputExpression></input>"#
        )
    };
    let rule = |event: &str, data: &str| {
        format!(
            "<rule><inputEntry><text>{event}</text></inputEntry><inputEntry><text>{data}</text></inputEntry>
            <outputEntry><text>1</text></outputEntry></rule>"
        )
    };
    let file = format!(
        r#"<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/" xmlns:camunda="http://camunda.org/schema/1.0/dmn"
            namespace="http://camunda.org/schema/1.0/dmn"><decision id="task" name="Task"><decisionTable hitPolicy="FIRST">
            {}{}<output name="days"/>{}{}</decisionTable></decision></definitions>"#,
        column("event"),
        column("claim"),
        rule(r#""opened""#, ""),
        rule(r#""heard""#, r#"claim.venue = "Dundee""#),
    );
    let sandbox = Sandbox::new();
    sandbox.write("task.dmn", file).run(&["generate", "task.dmn", "--cover", "rules"]).exits(0);
    let drafts = sandbox.read("task.drafts.yaml");
    assert!(drafts.contains("event: opened") && drafts.contains("claim: { venue: Dundee }"), "{drafts}");
}
