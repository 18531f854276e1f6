use super::Collector::{Bromo, G1};
use super::*;

fn series(shape: Shape, size: u32, collector: Collector, [gap, seconds, peak_mebibytes]: [f64; 3]) -> Series {
    let output = format!("longest gap, ms: {gap}\nlongest gap after set-up, ms: 1\nchecksum: 7\n");
    Series { shape, size, collector, runs: vec![Run { seconds, peak_mebibytes, output }] }
}

#[test]
fn ratios_pair_the_same_shape_and_size() {
    let tables = report::tables(&[
        series(Shape::Cache, 100, Bromo, [10.0, 1.0, 100.0]),
        series(Shape::Cache, 100, G1, [100.0, 4.0, 200.0]),
        series(Shape::Queue, 100, Bromo, [8.0, 2.0, 50.0]),
        series(Shape::Queue, 100, G1, [40.0, 2.0, 400.0]),
        series(Shape::Cache, 500, Bromo, [15.0, 5.0, 500.0]),
    ])
    .unwrap();
    let (_, ratios) = tables.split_once("\n\n").unwrap();
    assert_eq!(
        ratios,
        "| live data | Bromo over G1 | longest gap | time | peak memory |\n\
         |---:|---|---:|---:|---:|\n\
         | 100 MB | cache | 0.10 | 0.25 | 0.50 |\n\
         | 100 MB | queue | 0.20 | 1.00 | 0.12 |\n\
         | 100 MB | **geometric mean** | | **0.50** | **0.25** |\n\n\
         | shape | live data | Bromo's longest gap |\n\
         |---|---|---:|\n\
         | cache | 500 MB over 100 MB | 1.50 |\n\n"
    );
}

#[test]
fn checksums_must_agree() {
    let mut group = [Bromo, G1].map(|collector| series(Shape::Weak, 100, collector, [1.0; 3]));
    check_agreement(&group).unwrap();
    group[1].runs[0].output = "checksum: 8".to_owned();
    let error = check_agreement(&group).unwrap_err();
    assert_eq!(error.to_string(), "weak at 100 MB: the checksum is 8 on G1, and 7 on Bromo");
}
