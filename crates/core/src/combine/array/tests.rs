use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;

type Clause = Vec<(usize, Level)>;

/// Builds a `RowSpace` for a test. `levels` gives each parameter's number of choices, and each clause lists choices
/// that may not all be in one row.
fn space_of(levels: &[usize], clauses: &[Clause]) -> Result<RowSpace<'static>, Refusal> {
    let differs =
        |&(parameter, level): &(usize, Level)| Formula::test(levels, &[parameter], move |row| row[parameter] != level);
    let clauses = clauses.iter().map(|clause| Formula::Any(clause.iter().map(differs).collect()));
    RowSpace::new(levels.to_vec(), Formula::All(clauses.collect()), Box::new(|_| false))
}

fn brute_force(levels: &[usize], clauses: &[Clause]) -> Vec<Row> {
    let mut rows = vec![Row::new()];
    for &count in levels {
        let longer = |row: Row| (0..count as Level).map(move |level| [&row[..], &[level]].concat());
        rows = rows.into_iter().flat_map(longer).collect();
    }
    rows.retain(|row| clauses.iter().all(|clause| clause.iter().any(|&(parameter, level)| row[parameter] != level)));
    rows
}

fn tuples_of(rows: &[Row], strength: usize) -> BTreeSet<Clause> {
    let mut tuples = BTreeSet::new();
    for row in rows {
        for mask in (0_u32..1 << row.len()).filter(|mask| mask.count_ones() as usize == strength) {
            let pins = row.iter().copied().enumerate();
            tuples.insert(pins.filter(|(parameter, _)| mask >> parameter & 1 == 1).collect());
        }
    }
    tuples
}

fn random_model(rng: &mut Rng) -> (Vec<usize>, Vec<Clause>) {
    let levels: Vec<usize> = (0..rng.usize(1..=5)).map(|_| rng.usize(1..=3)).collect();
    let clause = |_| {
        let pin = |_| {
            let parameter = rng.usize(..levels.len());
            (parameter, rng.u16(..levels[parameter] as Level))
        };
        (0..3).map(pin).collect()
    };
    let clauses = (0..levels.len()).map(clause).collect();
    (levels, clauses)
}

fn whole(strength: usize) -> NWise<'static> {
    NWise { strength, percent: 100.0, given: &[], seed: 0 }
}

#[test]
fn every_generator_agrees_with_brute_force_on_random_models() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..80 {
        let (levels, clauses) = random_model(&mut rng);
        let allowed = brute_force(&levels, &clauses);
        let Ok(mut space) = space_of(&levels, &clauses) else {
            assert!(allowed.is_empty(), "{levels:?} {clauses:?}");
            continue;
        };
        assert_eq!(cartesian(&mut space).unwrap(), allowed);

        let strength = rng.usize(1..=levels.len());
        let covering = nwise(&mut space, &whole(strength)).unwrap();
        assert!(covering.rows.iter().all(|row| allowed.contains(row)));
        assert_eq!(tuples_of(&covering.rows, strength), tuples_of(&allowed, strength));
        assert_eq!(covering.total, tuples_of(&allowed, strength).len());

        let length = rng.usize(1..20);
        let request = Random { length, duplicates: false, adaptive: rng.bool(), seed: 0 };
        let drawn: BTreeSet<Row> = random(&mut space, &request).unwrap().into_iter().collect();
        assert_eq!(drawn.len(), length.min(allowed.len()));
        assert!(drawn.iter().all(|row| allowed.contains(row)));
    }
}

#[test]
fn a_prime_power_of_levels_gives_an_orthogonal_array() {
    for (levels, parameters, strength) in [(7, 8, 2), (8, 9, 2), (9, 10, 2), (4, 6, 3), (5, 6, 3)] {
        let mut space = space_of(&vec![levels; parameters], &[]).unwrap();
        let covering = nwise(&mut space, &whole(strength)).unwrap();
        assert_eq!(covering.rows.len(), levels.pow(strength as u32));
        assert_eq!(tuples_of(&covering.rows, strength).len(), covering.total);
    }
}

#[test]
fn partial_coverage_takes_fewer_rows_and_reports_what_they_cover() {
    let mut space = space_of(&[3; 4], &[]).unwrap();
    let covering = nwise(&mut space, &NWise { percent: 60.0, ..whole(2) }).unwrap();
    assert_eq!((covering.rows.len(), covering.covered, covering.total), (6, 36, 54));
    assert_eq!(tuples_of(&covering.rows, 2).len(), 36);
}

#[test]
fn what_given_rows_cover_needs_no_new_row() {
    let mut space = space_of(&[2, 2], &[]).unwrap();
    let given = [vec![0, 0], vec![1, 0], vec![1, FREE]];
    let covering = nwise(&mut space, &NWise { given: &given, ..whole(2) }).unwrap();
    assert_eq!(covering.rows, [[0, 1], [1, 1]]);
}

#[test]
fn a_long_chain_of_constraints_forbids_pairs_at_its_two_ends() {
    let levels = [6; 24];
    let rises = |left: usize| Formula::test(&levels, &[left, left + 1], move |row| row[left] <= row[left + 1]);
    let mut space =
        RowSpace::new(levels.to_vec(), Formula::All((0..23).map(rises).collect()), Box::new(|_| false)).unwrap();
    assert_eq!(space.fit(&mut space.sample(), &[(0, 3), (23, 2)], &[]), Ok(false));
    assert_eq!(space.fit(&mut space.sample(), &[(0, 3), (23, 3)], &[]), Ok(true));
}

#[test]
fn adaptive_rows_differ_everywhere_while_they_can() {
    let mut space = space_of(&[4; 3], &[]).unwrap();
    let rows = random(&mut space, &Random { length: 3, duplicates: true, adaptive: true, seed: 0 }).unwrap();
    assert_eq!(tuples_of(&rows, 1).len(), 9);
}

#[test]
fn a_model_past_the_limits_is_refused() {
    let mut space = space_of(&[10; 100], &[]).unwrap();
    assert_eq!(nwise(&mut space, &whole(6)).err(), Some(Refusal::TooManyTuples));
    assert_eq!(cartesian(&mut space).err(), Some(Refusal::TooManyRows));
}
