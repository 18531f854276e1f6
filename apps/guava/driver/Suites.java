import static com.google.common.collect.testing.features.CollectionFeature.*;

import com.google.common.collect.*;
import com.google.common.collect.testing.*;
import com.google.common.collect.testing.features.CollectionSize;
import com.google.common.collect.testing.google.*;
import java.util.Arrays;
import java.util.Collections;
import junit.framework.*;

public class Suites {
    public static void main(String[] args) {
        var sets = new TestsForSetsInJavaUtil();
        var maps = new TestsForMapsInJavaUtil();
        Test[] suites = {
            TestsForListsInJavaUtil.suite(),
            TestsForQueuesInJavaUtil.suite(),
            sets.testsForHashSet(),
            sets.testsForEnumSet(),
            maps.testsForHashMap(),
            maps.testsForLinkedHashMap(),
            maps.testsForEnumMap(),
            ListTestSuiteBuilder.using(new ListGenerators.ImmutableListOfGenerator())
                    .named("ImmutableList")
                    .withFeatures(CollectionSize.ANY, SERIALIZABLE, ALLOWS_NULL_QUERIES)
                    .createTestSuite(),
            MultisetTestSuiteBuilder.using(new TestStringMultisetGenerator() {
                        @Override
                        protected Multiset<String> create(String[] elements) {
                            return HashMultiset.create(Arrays.asList(elements));
                        }
                    })
                    .named("HashMultiset")
                    .withFeatures(CollectionSize.ANY, SERIALIZABLE, ALLOWS_NULL_VALUES, GENERAL_PURPOSE)
                    .createTestSuite(),
        };
        boolean passed = true;
        for (Test suite : suites) {
            var result = new TestResult();
            suite.run(result);
            System.out.println(result.runCount() + " tests");
            for (TestFailure failure : Iterables.concat(Collections.list(result.errors()), Collections.list(result.failures()))) {
                System.err.println(failure.failedTest() + ": " + failure.trace());
            }
            passed &= result.wasSuccessful();
        }
        System.exit(passed ? 0 : 1);
    }
}
