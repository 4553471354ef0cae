/* Unit tests, on Check. TEST(hostlist, ranges_keep_their_padding) { ... } defines a test and adds it to the suite that
 * is named after its module. Run one suite with CK_RUN_SUITE=hostlist ./unit-tests. */
#pragma once

#include <check.h>

#include "common/base/base.h"

void test_register(const char *suite, const TTest *test);

#define TEST(suite, name)                                                                                              \
    static void suite##_##name(int iteration);                                                                         \
    __attribute__((constructor)) static void register_##suite##_##name(void)                                           \
    {                                                                                                                  \
        static const TTest test = { #name, suite##_##name, __FILE__, __LINE__ };                                       \
        test_register(#suite, &test);                                                                                  \
    }                                                                                                                  \
    static void suite##_##name(int iteration)

/* For a call that returns -1 and fills `err`. */
#define ASSERT_SUCCEEDS(call, err) ck_assert_msg((call) >= 0, "%s failed: %s", #call, (err).message)
#define ASSERT_CONTAINS(text, part) ck_assert_msg(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)
