mod compare;
mod method;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn compiled_code_gives_the_interpreters_result(script in vec(any::<u8>(), 0..3000)) {
        compare::check(&script);
    }
}
