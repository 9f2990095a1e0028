#include "doctor_findings.h"

#include <stdarg.h>
#include <stdio.h>

#include "pmustatd/base/terminal.h"

enum { VERDICT_WIDTH = 7, TOPIC_WIDTH = 14 };

__attribute__((format(printf, 1, 0))) static void print_line(const char *format, va_list arguments)
{
    char text[4096];

    (void)vsnprintf(text, sizeof(text), format, arguments);
    terminal_print(text);
    (void)putchar('\n');
}

void doctor_report(struct doctor *doctor, enum verdict verdict, const char *topic, const char *format, ...)
{
    static const char *const words[] = {
        [VERDICT_OK] = "ok", [VERDICT_NOTE] = "note", [VERDICT_PROBLEM] = "PROBLEM"
    };
    va_list arguments;

    if (doctor->is_lenient && verdict == VERDICT_PROBLEM)
        verdict = VERDICT_NOTE;
    doctor->n_problems += verdict == VERDICT_PROBLEM;
    (void)printf("%-*s  %-*s  ", VERDICT_WIDTH, words[verdict], TOPIC_WIDTH, topic);
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

void doctor_fix(const char *format, ...)
{
    va_list arguments;

    (void)printf("%*s  %*s  fix: ", VERDICT_WIDTH, "", TOPIC_WIDTH, "");
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}
