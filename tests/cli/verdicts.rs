//! "Holds", "infeasible" and "equivalent" are true of every run, and a crash is a finding.

use serde_json::{Value as Json, json};

use crate::support::Sandbox;

/// A workflow under `fixtures/verdicts/`, in a copy of its folder.
struct Subject {
    sandbox: Sandbox,
    file: &'static str,
}

fn open(path: &'static str) -> Subject {
    let (folder, file) = path.rsplit_once('/').unwrap();
    Subject { sandbox: Sandbox::with(&format!("verdicts/{folder}")), file }
}

fn items(list: &Json) -> Vec<Json> {
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}")).clone()
}

impl Subject {
    fn json(&self, command: &str, options: &[&str]) -> Json {
        let answer = self.sandbox.json(&[&[command, self.file], options].concat());
        assert!(answer["error"].is_null(), "{answer}");
        answer
    }

    fn requirements(&self) -> Vec<Json> {
        items(&self.json("check", &[])["requirements"])
    }

    fn problems(&self) -> Vec<Json> {
        items(&self.json("check", &[])["problems"])
    }

    fn drafts(&self) -> Vec<Json> {
        items(&self.json("generate", &[])["drafts"])
    }

    /// Drafts for the saved rules, which name no document.
    fn drafts_for_rules(&self) -> Vec<Json> {
        self.sandbox.write("brd.md", "# Requirements\n\n- NF-1: The form shall load in under two seconds.\n");
        items(&self.json("generate", &["--requirements", "brd.md"])["drafts"])
    }

    /// The states of the requirements, in the order of the rules file.
    #[track_caller]
    fn assert_states(&self, expected: &[&str]) -> &Self {
        let requirements = self.requirements();
        let states: Vec<_> = requirements.iter().map(|it| &it["state"]).collect();
        assert_eq!(states, expected, "{}", json!(requirements));
        self
    }

    /// Some path through the node has a witness, and `check` calls no branch dead.
    #[track_caller]
    fn assert_reaches(&self, node: &str) -> &Self {
        let paths = items(&self.json("paths", &[])["paths"]);
        let is_feasible = |path: &Json| path["state"] == "untested" || path["state"] == "tested";
        let reaches = paths.iter().any(|path| is_feasible(path) && items(&path["nodes"]).contains(&json!(node)));
        assert!(reaches, "no path reaches {node}: {}", json!(paths));
        let problems = json!(self.problems()).to_string();
        assert!(!problems.contains("no run takes"), "{problems}");
        self
    }

    /// Every case of the suite is sound and passes.
    #[track_caller]
    fn assert_passes(&self, suite: &str) -> &Self {
        self.sandbox.run(&["run", self.file, "--suite", suite]).exits(0);
        self
    }

    /// What `proof.cases.yaml` kills and the workflow's own suite does not is said to survive.
    #[track_caller]
    fn assert_killable_mutants_survive(&self) {
        let survivors = |options| items(&self.json("mutate", options)["survivors"]);
        let left = survivors(&["--suite", "proof.cases.yaml"]);
        let mut killable = survivors(&[]);
        killable.retain(|survivor| left.iter().all(|other| other["mutant"] != survivor["mutant"]));
        assert!(!killable.is_empty());
        assert!(killable.iter().all(|survivor| survivor["state"] == "survived"), "{}", json!(killable));
    }

    /// The line that the first conflict blames.
    fn blamed_line(&self) -> String {
        let line = self.requirements()[0]["conflicts"][0]["line"].as_u64().expect("a conflict");
        self.sandbox.read(self.file).lines().nth(line as usize - 1).unwrap().to_owned()
    }
}

mod order {
    use super::*;

    #[test]
    fn a_payment_can_overtake_an_approval_in_a_sibling_branch() {
        open("parallel-order/native/w.yaml").assert_states(&["conflict", "conflict"]);
        open("parallel-order/bpmn-approve/w.bpmn").assert_passes("proof.cases.yaml").assert_states(&["conflict"]);
    }

    #[test]
    fn the_branches_of_a_parallel_state_start_together() {
        open("parallel-order/stepfunctions/w.asl.json").assert_states(&["conflict", "conflict"]);
    }

    #[test]
    fn a_timer_can_fire_before_the_task_beside_it_ends() {
        open("parallel-order/bpmn-timer/w.bpmn").assert_states(&["conflict"]).assert_reaches("HIT");
    }

    #[test]
    fn a_sibling_branch_can_go_on_before_a_terminate_event() {
        open("parallel-order/bpmn-terminate/w.bpmn").assert_states(&["conflict"]);
    }

    #[test]
    fn parallel_instances_all_start_before_the_completion_condition_is_asked() {
        open("parallel-instances/m.bpmn").assert_states(&["conflict"]);
    }

    #[test]
    fn a_wait_takes_its_length_from_the_data() {
        open("wait-from-data/w.yaml").assert_states(&["holds", "conflict"]);
    }

    #[test]
    fn a_native_case_states_the_order_with_durations() {
        let subject = open("parallel-order/native/w.yaml");
        let mocks = json!({
            "cfo": { "status": "rejected", "by": "u", "duration": "P2D" },
            "mgr": { "status": "approved", "by": "u", "duration": "PT1H" },
            "pay": {},
        });
        let expect = json!({ "status": "rejected", "nodes": { "pay": "success" } });
        let suite = json!({ "format": 1, "cases": [{ "name": "The CFO is slow", "mocks": mocks, "expect": expect }] });
        subject.sandbox.write("slow.cases.yaml", suite.to_string());
        subject.assert_passes("slow.cases.yaml");
    }

    #[test]
    fn a_state_machine_case_states_the_order_with_durations() {
        let subject = open("parallel-order/stepfunctions/w.asl.json");
        let mocks = json!({ "FraudCheck": { "status": "failed", "duration": "PT1M" }, "Charge": { "output": {} } });
        let expect = json!({ "status": "failed", "nodes": { "Charge": "success" } });
        let suite = json!({ "format": 1, "cases": [{ "name": "A slow check", "mocks": mocks, "expect": expect }] });
        subject.sandbox.write("slow.cases.yaml", suite.to_string());
        subject.assert_passes("slow.cases.yaml");
    }
}

mod events {
    use super::*;

    #[test]
    fn a_conditional_wait_is_woken_from_outside_and_is_no_deadlock() {
        let subject = open("conditional-wait/p.bpmn");
        subject.assert_passes("hand.cases.yaml").sandbox.run(&["check", "p.bpmn"]).exits(0);
        let drafts = subject.drafts();
        for draft in &drafts {
            assert_eq!(draft["verdict"], "passes", "{draft}");
            assert_ne!(draft["case"]["expect"]["status"], json!(["failed"]), "{draft}");
        }
        assert!(drafts.iter().any(|draft| !draft["case"]["mocks"]["wait"].is_null()), "{}", json!(drafts));
    }

    #[test]
    fn a_run_that_nothing_wakes_is_waiting() {
        let subject = open("conditional-wait/p.bpmn");
        let mocks = json!({ "notify": {}, "check": { "output": { "cardExists": false, "updateAvailable": false } } });
        let case = json!({ "name": "No update comes", "mocks": mocks, "expect": { "status": "waiting" } });
        subject.sandbox.write("p.cases.yaml", json!({ "format": 1, "cases": [case] }).to_string());
        subject.assert_passes("p.cases.yaml");
    }

    #[test]
    fn a_timer_that_does_not_interrupt_repeats() {
        open("reminders/w.bpmn").assert_states(&["conflict", "holds"]).assert_passes("proof.cases.yaml");
    }

    #[test]
    fn an_event_subprocess_fires_during_any_task() {
        open("event-subprocess/w.bpmn").assert_states(&["conflict", "holds"]).assert_passes("proof.cases.yaml");
    }

    #[test]
    fn a_purge_is_searched_even_if_no_case_purges() {
        let subject = open("purge/purge.yaml");
        subject.assert_states(&["conflict"]);
        assert_eq!(subject.json("run", &[])["coverage"]["paths"]["infeasible"], 0);
        std::fs::remove_file(subject.sandbox.path("purge.cases.yaml")).unwrap();
        subject.assert_states(&["conflict"]).assert_reaches("lost");
    }
}

mod data {
    use super::*;

    #[test]
    fn a_text_may_have_a_value_that_only_a_rule_names() {
        open("open-text/p.bpmn").assert_passes("hand.cases.yaml").assert_states(&["conflict", "conflict"]);
    }

    #[test]
    fn a_rule_about_a_result_is_not_met_by_skipping_the_lookup() {
        open("skipped-lookup/w.yaml").assert_states(&["conflict"]);
    }

    #[test]
    fn a_path_that_needs_two_items_is_feasible() {
        open("two-items/count/w.yaml").assert_reaches("HIT");
        for file in ["two-items/some/w.yaml", "two-items/bpmn/w.bpmn"] {
            open(file).assert_reaches("HIT").assert_states(&["conflict"]);
        }
    }

    #[test]
    fn rules_about_a_map_are_settled_for_any_length() {
        open("map-of-any-length/w.asl.json").assert_states(&["holds", "holds", "holds", "holds", "conflict"]);
    }

    #[test]
    fn the_clock_is_searched_like_an_input() {
        let subject = open("clock/w.yaml");
        subject.assert_states(&["conflict", "holds"]).assert_reaches("surcharge");
        let drafts = subject.drafts();
        let late = drafts.iter().find(|draft| !draft["case"]["mocks"]["surcharge"].is_null()).unwrap();
        assert!(late["case"]["clock"].as_str().is_some_and(|clock| clock > "2030-06-30"), "{late}");
    }

    #[test]
    fn a_placeholder_in_quoted_jsonata_is_unknown_and_can_be_set() {
        let subject = open("placeholder-in-jsonata/m.asl.json");
        subject.assert_passes("hand.cases.yaml").assert_reaches("Failed");
        subject.drafts();
        subject.json("accept", &["--all"]);
        let branches = &subject.json("run", &[])["coverage"]["branches"];
        assert_eq!((&branches["covered"], &branches["total"]), (&json!(2), &json!(2)), "{branches}");
    }

    #[test]
    fn a_state_with_several_filters_has_a_path_that_succeeds() {
        for file in ["jsonata-filters/two-filters.asl.json", "jsonata-filters/lines.asl.json"] {
            let subject = open(file);
            let (results, paths) = (subject.json("run", &[]), subject.json("paths", &[]));
            assert_eq!(results["summary"]["passed"], 1);
            assert_eq!(results["coverage"]["paths"]["covered"], 1, "{}", results["coverage"]);
            assert_eq!(paths["summary"]["tested"], 1, "{paths}");
        }
    }

    #[test]
    fn a_list_that_two_filters_need_is_found() {
        let subject = open("jsonata-filters/two-filters.asl.json");
        let drafts = items(&subject.json("generate", &["--suite", "empty.cases.yaml"])["drafts"]);
        let succeeds = |draft: &Json| draft["case"]["expect"]["status"] == json!(["success"]);
        assert!(drafts.iter().any(succeeds), "{}", json!(drafts));
    }

    #[test]
    fn a_column_with_no_expression_reads_its_input_variable() {
        let subject = open("input-variable/w.dmn");
        let rules = &subject.json("run", &[])["coverage"]["rules"];
        assert_eq!((&rules["uncovered"], &rules["total"]), (&json!(2), &json!(2)), "{rules}");
    }

    #[test]
    fn no_mock_fails_with_an_error_that_only_the_engine_raises() {
        let subject = open("map-of-any-length/w.asl.json");
        let drafts = items(&subject.json("generate", &["--cover", "paths,branches,failures"])["drafts"]);
        let requirements = subject.requirements();
        let conflicts = requirements.iter().map(|requirement| &requirement["conflicts"][0]);
        for case in drafts.iter().map(|draft| &draft["case"]).chain(conflicts) {
            assert!(!case["mocks"].to_string().contains("States.Runtime"), "{case}");
        }
    }

    #[test]
    fn a_retry_count_reaches_the_last_attempt() {
        open("rare-runs/retry-count/w.asl.json").assert_reaches("HIT").assert_states(&["conflict"]);
    }

    #[test]
    fn a_branch_that_only_a_mocked_function_takes_is_feasible() {
        open("rare-runs/function-mock/w.yaml").assert_reaches("HIT").assert_states(&["conflict"]);
    }

    #[test]
    fn a_purged_field_is_null() {
        open("rare-runs/purge/w.yaml").assert_reaches("HIT").assert_states(&["conflict"]);
    }

    #[test]
    fn times_and_durations_have_fractions_of_seconds() {
        for file in ["rare-runs/time/w.yaml", "rare-runs/duration/w.yaml"] {
            open(file).assert_reaches("HIT").assert_states(&["conflict"]);
        }
    }

    #[test]
    fn a_case_of_the_suite_wins_over_a_verdict() {
        let subject = open("mocked-script/w.bpmn");
        subject.assert_passes("w.cases.yaml").assert_states(&["conflict"]).assert_reaches("audit");
        let coverage = &subject.json("run", &[])["coverage"];
        assert_eq!(coverage["paths"]["infeasible"], 0, "{coverage}");
        assert_eq!(coverage["branches"]["infeasible"], 0, "{coverage}");
    }
}

mod arithmetic {
    use super::*;

    #[test]
    fn a_quotient_equals_the_same_quotient_of_constants() {
        open("division/branch/w.yaml").assert_reaches("HIT").assert_states(&["conflict"]);
    }

    #[test]
    fn a_sum_over_the_items_of_a_list_is_solved() {
        open("sum-of-items/w.yaml").assert_reaches("manager").assert_states(&["conflict"]);
    }

    #[test]
    fn a_third_times_three_is_not_the_whole() {
        open("division/rule/w.yaml").assert_states(&["conflict"]);
    }

    #[test]
    fn a_rate_from_a_table_times_a_rounded_quantity_is_solved() {
        open("rate-times-quantity/w.yaml").assert_states(&["holds", "holds", "conflict"]);
    }

    #[test]
    fn a_product_that_overflows_is_never_ruled_out() {
        let subject = open("rare-runs/overflow/w.yaml");
        assert_ne!(subject.requirements()[0]["state"], "holds");
        assert_eq!(subject.json("paths", &[])["summary"]["infeasible"], 0);
    }
}

mod mutants {
    use super::*;

    #[test]
    fn the_other_strictness_on_a_quotient_survives() {
        open("division/mutant/w.yaml").assert_killable_mutants_survive();
    }

    #[test]
    fn a_mistake_in_the_length_of_a_delay_survives() {
        open("killable-mutants/delay/w.yaml").assert_killable_mutants_survive();
    }

    #[test]
    fn a_mistake_in_a_check_that_only_warns_survives() {
        open("killable-mutants/warn-rule/w.yaml").assert_killable_mutants_survive();
    }

    #[test]
    fn a_mistake_in_what_is_sent_to_an_action_with_no_connector_survives() {
        open("killable-mutants/no-connector/w.yaml").assert_killable_mutants_survive();
    }

    #[test]
    fn drafts_pin_what_is_sent_to_an_action_with_no_connector() {
        let subject = open("killable-mutants/no-connector/w.yaml");
        let drafts = items(&subject.json("generate", &["--suite", "empty.cases.yaml"])["drafts"]);
        assert!(!drafts.is_empty());
        for draft in drafts {
            assert_eq!(draft["case"]["expect"]["effects"][0]["node"], "t", "{draft}");
        }
    }
}

mod faults {
    use super::*;

    fn verdicts(drafts: &Json) -> Vec<String> {
        items(drafts).iter().map(|draft| draft["verdict"].as_str().unwrap().to_owned()).collect()
    }

    #[test]
    fn a_model_that_always_deadlocks_gets_no_green_suite() {
        let subject = open("crashes/hire.bpmn");
        let generated = subject.sandbox.run(&["generate", "hire.bpmn", "--json"]).exits(1).json();
        let verdicts = verdicts(&generated["drafts"]);
        assert!(!verdicts.is_empty() && verdicts.iter().all(|verdict| verdict == "fault"), "{verdicts:?}");
        assert!(generated["drafts"][0]["reasons"].to_string().contains("All ready"), "{generated}");
        assert_eq!(subject.json("accept", &["--all"])["accepted"], json!([]));
        subject.sandbox.run(&["run", "hire.bpmn", "--fail-under", "100"]).exits(1);
    }

    #[test]
    fn a_fault_is_listed_first_and_explained() {
        let subject = open("crashes/leave.bpmn");
        let printed = subject.sandbox.run(&["generate", "leave.bpmn"]).exits(1).stdout;
        let first = printed.lines().find(|line| line.starts_with("fault") || line.starts_with("passes"));
        assert!(first.is_some_and(|line| line.starts_with("fault")), "{printed}");
        for drafts in [subject.drafts(), items(&subject.json("review", &[])["drafts"])] {
            assert_eq!(verdicts(&json!(drafts)), ["fault", "passes", "passes"]);
            assert_eq!(drafts[0]["case"]["mocks"]["ask"]["output"]["days"], 3);
            assert!(drafts[0]["reasons"].to_string().contains("Long?"), "{}", drafts[0]);
        }
    }

    #[test]
    fn accepting_all_leaves_a_fault() {
        let subject = open("crashes/leave.bpmn");
        subject.drafts();
        let accepted = subject.json("accept", &["--all"]);
        assert_eq!(verdicts(&accepted["accepted"]), ["passes", "passes"]);
        assert_eq!(verdicts(&accepted["waiting"]), ["fault"]);
    }

    #[test]
    fn a_crash_breaks_a_rule_that_demands_an_ending() {
        let subject = open("crashes/leave.bpmn");
        let rules = json!({ "format": 1, "requirements": [{ "id": "R0", "rules": ["ALWAYS ends success"] }] });
        subject.sandbox.write("leave.rules.yaml", rules.to_string());
        subject.assert_states(&["conflict"]);
    }

    #[test]
    fn a_gap_and_an_overlap_in_a_table_break_rules_about_its_value() {
        let subject = open("table-gap-and-overlap/w.dmn");
        let requirements = subject.assert_states(&["conflict", "conflict"]).requirements();
        let grams = |at: usize| requirements[at]["conflicts"][0]["input"]["grams"].as_f64().unwrap();
        assert_eq!(grams(0), 100.0);
        assert!((450.0..=500.0).contains(&grams(1)));
    }

    #[test]
    fn a_crash_that_needs_an_unnamed_text_is_a_note_and_breaks_no_rule() {
        let subject = open("unnamed-text/w.bpmn");
        subject.assert_states(&["holds"]);
        let severities: Vec<_> = subject.problems().iter().map(|problem| problem["severity"].clone()).collect();
        assert_eq!(severities, ["note"]);
        let generated = subject.sandbox.run(&["generate", "w.bpmn", "--json"]).exits(0).json();
        assert!(verdicts(&generated["drafts"]).iter().all(|verdict| verdict == "passes"), "{generated}");
    }

    #[test]
    fn a_crash_on_a_text_that_a_rule_names_breaks_it() {
        let subject = open("unnamed-text/w.bpmn");
        subject.sandbox.edit("w.rules.yaml", "ALWAYS", "IF channel is \"fax\" THEN");
        subject.assert_states(&["conflict"]);
    }

    #[test]
    fn a_call_that_fails_with_no_handler_is_no_fault() {
        for file in ["skipped-lookup/w.yaml", "parallel-order/stepfunctions/w.asl.json"] {
            let subject = open(file);
            for rules in ["w.rules.yaml", "w.asl.rules.yaml"] {
                subject.sandbox.write(rules, "format: 1\nrequirements: []\n");
            }
            let generate = ["generate", subject.file, "--cover", "failures", "--json"];
            let drafts = &subject.sandbox.run(&generate).exits(0).json()["drafts"];
            assert!(items(drafts).iter().any(|draft| draft["case"]["expect"]["status"] == json!(["failed"])));
            assert!(verdicts(drafts).iter().all(|verdict| verdict == "passes"), "{drafts}");
        }
    }

    #[test]
    fn generate_fails_if_it_can_draft_nothing_and_goals_are_unmet() {
        let subject = open("nothing-to-draft/w.yaml");
        let generated = subject.json("generate", &[]);
        assert_eq!(generated["drafts"], json!([]));
        assert_ne!(generated["unmet"], json!([]));
        let output = subject.sandbox.run(&["generate", "w.yaml"]).exits(1);
        let printed = (output.stdout + &output.stderr).to_lowercase();
        assert!(printed.contains("nothing") && !printed.contains("meets every goal"), "{printed}");
    }
}

mod blame {
    use super::*;

    #[test]
    fn the_condition_is_blamed_and_not_the_step_that_gave_the_value() {
        let line = open("blame/condition.yaml").blamed_line();
        assert!(line.ends_with("# the defect"), "{line}");
    }

    #[test]
    fn the_row_of_a_table_is_blamed_and_not_the_decision_that_follows_it() {
        let line = open("blame/row.yaml").blamed_line();
        assert!(line.ends_with("# the defect"), "{line}");
    }

    #[test]
    fn the_draft_of_a_conflict_breaks_only_its_own_rule_and_passes_after_the_right_fix() {
        for (id, defect, fix) in [("R0", "> 5000", ">= 5000"), ("R1", "< 1", "< 30")] {
            let subject = open("two-defects/w.yaml");
            let is_of_rule = |draft: &Json| draft["verdict"] == "conflict" && draft["case"]["requirements"][0] == id;
            let draft = subject.drafts_for_rules().into_iter().find(is_of_rule).unwrap();
            assert_eq!(draft["breaks"], json!([id]), "{draft}");
            subject.sandbox.edit("w.yaml", defect, fix);
            let reviewed = items(&subject.json("review", &[])["drafts"]);
            let same = reviewed.iter().find(|other| other["id"] == draft["id"]).unwrap();
            assert_eq!(same["verdict"], "passes", "{same}");
        }
    }
}

mod size {
    use super::*;

    const BRANCHES: usize = 20;

    fn subject(file: &'static str, workflow: String, rules: &[String]) -> Subject {
        let (sandbox, (stem, _)) = (Sandbox::new(), file.rsplit_once('.').unwrap());
        let entry = |(at, rule)| json!({ "id": format!("R{at}"), "rules": [rule] });
        let requirements: Vec<_> = rules.iter().enumerate().map(entry).collect();
        let rules = json!({ "format": 1, "requirements": requirements });
        sandbox.write(file, workflow).write(&format!("{stem}.rules.yaml"), format!("{rules:#}"));
        Subject { sandbox, file }
    }

    /// A chain of 66 reviews, each with a threshold and a notice, and 500 rules that it keeps.
    fn many_rules() -> Subject {
        let (reviews, fields) = (66, 16);
        let mut nodes = vec![json!({ "id": "start", "type": "manual_trigger", "next": "size0" })];
        let mut rules = vec![Vec::new(); 8];
        for at in 0..reviews {
            let (amount, limit) = (format!("amount{}", at % fields), 100 * (at + 1));
            let (review, notify) = (format!("review{at}"), format!("notify{at}"));
            let next = if at + 1 < reviews { format!("size{}", at + 1) } else { "pay".to_owned() };
            let large = json!({ "name": "large", "when": format!("input.{amount} > {limit}"), "next": review });
            let branches = [large, json!({ "name": "small", "next": next })];
            nodes.extend([
                json!({ "id": format!("size{at}"), "type": "decision", "branches": branches }),
                json!({ "id": review, "type": "approval", "approvers": ["maria"], "next": notify }),
                json!({ "id": notify, "type": "action", "connector": "mail", "next": next }),
            ]);
            let own = [
                format!("IF {amount} > {limit} THEN needs {review} before pay"),
                format!("IF {amount} <= {limit} THEN never {review}"),
                format!("IF {review} rejected THEN never pay"),
                format!("IF {review} completed THEN does {notify}"),
                format!("ALWAYS needs {review} before {notify}"),
                format!("ALWAYS does {notify} at most 1 time"),
                format!("IF {review} rejected THEN ends rejected"),
                format!("IF {notify} failed THEN never ends success"),
            ];
            rules.iter_mut().zip(own).for_each(|(of_kind, rule)| of_kind.push(rule));
        }
        nodes.push(json!({ "id": "pay", "type": "action", "connector": "bank" }));
        let input: Json = (0..fields).map(|at| (format!("amount{at}"), json!({ "type": "number" }))).collect();
        let workflow = json!({ "name": "Reviews", "input": input, "users": ["maria"], "nodes": nodes });
        subject("w.json", format!("{workflow:#}"), &rules.concat()[..500])
    }

    /// The requirements that do not hold, each with its state.
    fn exceptions(subject: &Subject) -> Vec<String> {
        let requirements = subject.requirements();
        assert_eq!(requirements.len(), 500);
        let others = requirements.iter().filter(|it| it["state"] != "holds");
        others.map(|it| format!("{} {}", it["id"].as_str().unwrap(), it["state"].as_str().unwrap())).collect()
    }

    #[test]
    fn five_hundred_rules_on_two_hundred_nodes_all_hold() {
        assert_eq!(exceptions(&many_rules()), [""; 0]);
    }

    #[test]
    fn one_defect_is_found_among_five_hundred_rules() {
        let subject = many_rules();
        subject.sandbox.edit("w.json", "input.amount8 > 4100", "input.amount8 > 4150");
        assert_eq!(exceptions(&subject), ["R40 conflict"]);
    }

    /// Each branch has a check and then a filing, and the payment waits for all of them.
    #[track_caller]
    fn assert_settles_rules_on_two_branches(file: &'static str, workflow: String) {
        let rules = [
            "ALWAYS needs check3 before file17",
            "ALWAYS needs check17 before file3",
            "ALWAYS needs file3 and file17 before pay",
            "ALWAYS needs check3 before file3",
        ];
        subject(file, workflow, &rules.map(str::to_owned)).assert_states(&["conflict", "conflict", "holds", "holds"]);
    }

    #[test]
    fn rules_on_two_of_twenty_native_branches_are_settled() {
        let checks: Vec<_> = (0..BRANCHES).map(|at| format!("check{at}")).collect();
        let mut nodes = vec![
            json!({ "id": "start", "type": "manual_trigger", "next": "split" }),
            json!({ "id": "split", "type": "branch", "next": checks }),
            json!({ "id": "join", "type": "merge", "next": "pay" }),
            json!({ "id": "pay", "type": "action" }),
        ];
        for (at, check) in checks.iter().enumerate() {
            nodes.push(json!({ "id": check, "type": "approval", "approvers": ["maria"], "next": format!("file{at}") }));
            nodes.push(json!({ "id": format!("file{at}"), "type": "action", "next": "join" }));
        }
        let workflow = json!({ "name": "Checks", "input": {}, "users": ["maria"], "nodes": nodes });
        assert_settles_rules_on_two_branches("w.json", format!("{workflow:#}"));
    }

    #[test]
    fn rules_on_two_of_twenty_bpmn_branches_are_settled() {
        let flow =
            |from: &str, to: &str| format!(r#"<sequenceFlow id="{from}_{to}" sourceRef="{from}" targetRef="{to}"/>"#);
        let mut lines = vec![
            r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" id="d" targetNamespace="urn:example">"#
                .to_owned(),
            r#"<process id="checks" isExecutable="true"><startEvent id="start"/><endEvent id="end"/>"#.to_owned(),
            r#"<parallelGateway id="split"/><parallelGateway id="join"/><serviceTask id="pay"/>"#.to_owned(),
            flow("start", "split"),
            flow("join", "pay"),
            flow("pay", "end"),
        ];
        for at in 0..BRANCHES {
            let (check, file) = (format!("check{at}"), format!("file{at}"));
            lines.push(format!(r#"<userTask id="{check}"/><serviceTask id="{file}"/>"#));
            lines.extend([flow("split", &check), flow(&check, &file), flow(&file, "join")]);
        }
        assert_settles_rules_on_two_branches("w.bpmn", lines.join("\n") + "\n</process></definitions>");
    }

    #[test]
    fn rules_on_two_of_twenty_branches_of_a_parallel_state_are_settled() {
        let resource = "arn:aws:lambda:us-east-1:1:function:work";
        let last = json!({ "Type": "Task", "Resource": resource, "End": true });
        let branch = |at| {
            let (check, file) = (format!("check{at}"), format!("file{at}"));
            let first = json!({ "Type": "Task", "Resource": resource, "Next": file });
            json!({ "StartAt": check, "States": { &check: first, &file: last } })
        };
        let branches: Vec<_> = (0..BRANCHES).map(branch).collect();
        let checks = json!({ "Type": "Parallel", "Branches": branches, "Next": "pay" });
        let workflow = json!({ "StartAt": "checks", "States": { "checks": checks, "pay": last } });
        assert_settles_rules_on_two_branches("w.asl.json", format!("{workflow:#}"));
    }
}
