/* suite.h: what every unit test program shares. */
#pragma once
#include <check.h>

/* Defined by each test_NAME.c: adds its tests to the program's one test case. */
void add_tests(TCase *tests);
