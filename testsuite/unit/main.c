#include <stdio.h>

#include "common/base/map.h"
#include "test.h"

#define SECONDS_PER_TEST 240

static SRunner *runner;
static struct map cases; /* by the name of their suite */

void test_register(const char *suite, const TTest *test)
{
    if (!runner)
        runner = srunner_create(NULL);
    TCase *tests = map_get_text(&cases, suite);
    if (!tests) {
        Suite *fresh = suite_create(suite);
        tests = tcase_create(suite);
        tcase_set_timeout(tests, SECONDS_PER_TEST);
        suite_add_tcase(fresh, tests);
        srunner_add_suite(runner, fresh);
        map_put_text(&cases, suite, tests);
    }
    tcase_add_test(tests, test);
}

int main(void)
{
    setenv("TZ", "UTC", 1);
    log_set_level(LEVEL_ERROR);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner), run = srunner_ntests_run(runner);
    printf("%d passed, %d failed\n", run - failed, failed);
    srunner_free(runner);
    return failed || !run;
}
